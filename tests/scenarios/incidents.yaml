a timestamp tag is blamed for a disk size that the cloud filled in:
  quirks:
    azure:containerservice/kubernetesCluster:KubernetesCluster:
      force_new: [agentPoolProfile.osDiskSizeGb]
      fills: {agentPoolProfile.osDiskSizeGb: 30, agentPoolProfile.maxPods: 110}
      overwrites: true
  resources:
    aks:
      type: azure:containerservice/kubernetesCluster:KubernetesCluster
      props: {name: prod-aks, agentPoolProfile: {count: 2}, tags: {deployed: "${now}"}}
      guard: true
  steps:
    - {}
    - run: preview
      expect: block
      finding: "aks: cloud-filled"
      says:
        - "{agent_pool_profile.os_disk_size_gb|agentPoolProfile.osDiskSizeGb}: 30 -> not set"
        - Your change to tags is harmless
        - overwrites "prod-aks", which is then deleted
        - everything in the cluster
        - "{os_disk_size_gb=30|osDiskSizeGb: 30}"
        - (checked with the provider
      never_says: [axPods, ax_pods]
    - {expect: block}
    - {approve: proceed, expect: pass, replaced: [aks]}
    - {paste: {into: aks}}
    - {set: {aks.pasted_props: null, aks.guard: null}, gone: [aks]}

an import option replaces an address after a provider upgrade:
  quirks:
    gcp:compute/globalAddress:GlobalAddress: {defaults: {2.0.0: {addressType: EXTERNAL}}}
  resources:
    ip: {type: "gcp:compute/globalAddress:GlobalAddress", props: {name: ingress}}
  steps:
    - {}
    - set: {ip.guard: true, ip.options.import: projects/shop/global/addresses/ingress, versions.gcp: 2.0.0}
      run: preview
      expect: block
      finding: "ip: import"
      says: [the same object, 1.0.0 -> 2.0.0, "remove the {import_|import} option", its IP address, really would be deleted]
    - {expect: block, finding: "ip: import"}
    - set: {ip.guard: null, "quirks.gcp:compute/globalAddress:GlobalAddress.fails": [delete ip]}
      expect: error
    - set: {ip.guard: true, "quirks.gcp:compute/globalAddress:GlobalAddress.fails": null}
      run: preview
      expect: block
      finding: "ip: leftover"
      says: [import option, 1.0.0 -> 2.0.0, really would be deleted]
    - {expect: block, finding: "ip: leftover"}
    - {run: the printed command}
    - {set: {ip.options.import: null}}
    - {run: "$ ! pulumi stack export | grep '\"delete\": true'"}

a refresh brings in a pool list that the cloud changed:
  quirks:
    gcp:container/cluster:Cluster: {force_new: [nodePools]}
  resources:
    gke:
      type: gcp:container/cluster:Cluster
      props: {name: prod, nodePools: [default], minMasterVersion: "1.30", logging: basic}
      guard: true
  steps:
    - {}
    - cloud: {gke: {nodePools: [default, autoscaled], minMasterVersion: "1.31", logging: full}}
      run: up --refresh --skip-preview
      expect: block
      finding: "gke: drift"
    - run: preview
      expect: block
      finding: "gke: drift"
      says: ['{node_pools|nodePools}: ["default","autoscaled"] -> ["default"]', (checked with the provider]
      never_says: ["logging:"]
      check: true
    - {paste: {into: gke}}

a block that the cloud reports differently replaces a fresh cluster and its pools:
  quirks:
    gcp:container/cluster:Cluster:
      {force_new: [nodeConfig], reports: {nodeConfig: {scopes: [all], diskGb: 100}}, deletes_first: true}
    gcp:container/nodePool:NodePool: {owner: cluster}
  resources:
    gke: {type: "gcp:container/cluster:Cluster", props: {name: prod, nodeConfig: {scopes: [logging]}}, guard: true}
    web: {type: "gcp:container/nodePool:NodePool", props: {name: web, cluster: "${gke.name}"}}
    batch: {type: "gcp:container/nodePool:NodePool", props: {name: batch, cluster: prod}}
  steps:
    - {}
    - run: preview
      expect: block
      finding: "gke: perpetual-diff"
      says: ['"web": lost with its owner', '"batch": lost with its owner', pulumi refresh, "{ignore_changes|ignoreChanges}"]
      check: true
    - {expect: block}
    - {run: up, approve: proceed, expect: pass, replaced: [gke, web, batch], says: ['replaces "web" delete-first']}
    - {paste: {into: gke}, run: up --expect-no-changes}
