_guard: &guard {type: "acme:index:Thing", guard: true}

what overwrites is deleted first, so that it exists afterwards:
  quirks:
    aws:s3/bucketPolicy:BucketPolicy: {identity: [bucket], overwrites: true}
    aws: {replaced_by: [maxRetries]}
  resources:
    guarded: *guard
    provider: {type: "pulumi:providers:aws", props: {maxRetries: "1"}}
    policy: {type: "aws:s3/bucketPolicy:BucketPolicy", props: {bucket: logs, zone: a}, options: {provider: provider}}
  steps:
    - {}
    - {set: {policy.props.zone: b}, run: up, expect: pass, replaced: [policy], says: ['replaces "policy" delete-first']}
  cases:
    by an edit: {}
    by --replace: {steps.1.set: {}, steps.1.run: up --replace <policy>}
    by its provider: {steps.1.set: {provider.props.maxRetries: "2"}}
    against the program's own order: {resources.policy.options.deleteBeforeReplace: false}
    and is lost without the guard: {resources.guarded.guard: null, steps.1: {set: {policy.props.zone: b}, gone: [policy]}}
    but a rename is blocked:
      steps:
        - {}
        - {set: {policy.name: rules}, expect: block, finding: "policy: rename", says: [which is then deleted], never_says: [REPLACEGUARD_ALLOW]}
        - {run: preview, expect: block, says: [aliases]}

an identity of several properties that is unknown in the preview is still found:
  quirks:
    acme:index:Role: {unknown_on_update: [name]}
    aws:iam/rolePolicyAttachment:RolePolicyAttachment: {identity: [role, policyArn], overwrites: true}
  resources:
    guarded: *guard
    role: {type: "acme:index:Role", props: {name: web, size: 1}}
    attachment: {type: "aws:iam/rolePolicyAttachment:RolePolicyAttachment", props: {role: "${role.name}", policyArn: read, zone: a}}
  steps:
    - {}
    - {set: {role.props.size: 2, attachment.props.zone: b}, run: up, expect: pass, replaced: [attachment]}

a type that the catalogue lacks is identified by its id:
  quirks: {"acme:index:Thing": {identity: [handle], overwrites: true}}
  resources:
    thing: {type: "acme:index:Thing", props: {handle: main, zone: a}, guard: true}
  steps:
    - {}
    - {set: {thing.props.zone: b}, expect: block}
    - {approve: proceed, expect: pass, replaced: [thing]}

a fixed name that changes is created first:
  quirks: {"aws:ec2/securityGroup:SecurityGroup": {deletes_first: true}}
  resources:
    group: {type: "aws:ec2/securityGroup:SecurityGroup", props: {name: web}}
    server: {type: "aws:ec2/instance:Instance", props: {group: "${group.id}"}, guard: true}
  steps:
    - {}
    - set: {group.props.name: web-2}
      run: up
      expect: pass
      replaced: [group]
      says: ['replaces "group" create-first']
      before: ["server updated", "group deleting original"]

a stateful resource is never deleted first without approval:
  quirks:
    aws:rds/instance:Instance: {identity: [identifier]}
    aws:sqs/queue:Queue: {overwrites: true}
  resources:
    guarded: *guard
    db: {type: "aws:rds/instance:Instance", props: {identifier: orders, zone: a}}
    queue: {type: "aws:sqs/queue:Queue", props: {name: jobs, zone: a}}
  steps:
    - {}
    - {set: {db.props.zone: b}, run: preview, expect: warning, says: [collides]}
    - {expect: error, says: [already exists]}
    - {set: {db.guard: true}, expect: block}
    - {set: {db.props.zone: a, queue.props.zone: b}, expect: block, finding: "queue: edit", says: [overwrites "jobs"]}
    - {approve: proceed, expect: pass, replaced: [queue]}

a harmless delete-first that would reach a guarded resource is blocked at its root:
  quirks: {"aws:s3/bucketPolicy:BucketPolicy": {identity: [bucket], overwrites: true}}
  resources:
    policy: {type: "aws:s3/bucketPolicy:BucketPolicy", props: {bucket: logs, zone: a}}
    db: {type: "aws:rds/instance:Instance", props: {source: "${policy.id}"}}
  steps:
    - {}
    - {set: {db.guard: true, policy.props.zone: b}, expect: block, finding: "policy: edit"}
    - {run: preview, expect: block, finding: "policy: edit"}

a namespace with guarded children is blocked:
  quirks:
    kubernetes:core/v1:Namespace: {identity: [metadata.name], deletes_first: true}
    kubernetes:core/v1:PersistentVolumeClaim: {identity: [metadata.name], owner: metadata.namespace}
  resources:
    space: {type: "kubernetes:core/v1:Namespace", props: {metadata: {name: shop}, zone: a}}
    claim: {type: "kubernetes:core/v1:PersistentVolumeClaim", props: {metadata: {name: data, namespace: shop}}}
  steps:
    - {}
    - {set: {claim.guard: true, space.props.zone: b}, expect: block, finding: "space: edit", says: ['"claim": lost with its owner']}
    - {run: preview, expect: block, finding: "space: edit"}
    - {approve: proceed, expect: pass, replaced: [space, claim]}
    - {set: {space: null}, expect: block, finding: "space: removal"}

the children of an unguarded owner are created again:
  quirks:
    aws:lambda/function:Function: {deletes_first: true}
    aws:lambda/permission:Permission: {owner: function}
  resources:
    guarded: *guard
    function: {type: "aws:lambda/function:Function", props: {name: web, zone: a}}
    permission: {type: "aws:lambda/permission:Permission", props: {function: "${function.name}"}}
  steps:
    - {}
    - {set: {function.props.zone: b}, run: up, expect: pass, replaced: [function, permission]}
    - {run: up --expect-no-changes}
