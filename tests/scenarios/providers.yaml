_postgres: &postgres
  quirks: {postgresql: {system: [host]}}
  resources:
    provider: {type: "pulumi:providers:postgresql", props: {host: one.example, password: CANARY-one}, safe: true}
    orders: {type: "postgresql:index/database:Database", props: {name: orders}, options: {provider: provider}}
    users: {type: "postgresql:index/database:Database", props: {name: users}, options: {provider: provider, dependsOn: [orders]}}

another target is blocked, and can really be moved to:
  resources:
    provider: {safe: true}
    data: {props: {name: data}, options: {provider: provider}}
  steps:
    - {}
    - {run: preview, expect: block, finding: "provider: provider", says: ['"data": stranded', same system at a new address, To really move]}
    - {expect: block}
    - {approve: move, run: up, expect: pass, replaced: [data]}
    - {run: up --expect-no-changes}
  cases:
    an AWS role in another account:
      quirks.aws.system: [assumeRoles]
      resources.provider: {type: "pulumi:providers:aws", props: {assumeRoles: '[{"roleArn":"arn:aws:iam::111111111111:role/ci"}]'}, safe: true}
      resources.data.type: aws:s3/bucket:Bucket
      steps.1.set: {provider.props.assumeRoles: '[{"roleArn":"arn:aws:iam::222222222222:role/ci"}]'}
      steps.1.check: true
    AWS keys of another account:
      quirks.aws.system: [accessKey]
      resources.provider: {type: "pulumi:providers:aws", props: {accessKey: AKIAQAAAAAAAQAAAAAAA, secretKey: CANARY}, safe: true}
      resources.data.type: aws:s3/bucket:Bucket
      steps.1.set: {provider.props.accessKey: AKIAQAAAAAABAAAAAAAA}
    another AWS profile:
      quirks.aws.system: [profile]
      resources.provider: {type: "pulumi:providers:aws", props: {profile: dev}, safe: true}
      resources.data.type: aws:s3/bucket:Bucket
      steps.1.set: {provider.props.profile: prod}
      steps.2.says: [cannot tell, "{target=|target:}"]
    another AWS region:
      quirks.aws.system: [region]
      resources.provider: {type: "pulumi:providers:aws", props: {region: us-east-1}, safe: true}
      resources.data.type: aws:s3/bucket:Bucket
      steps.1.set: {provider.props.region: eu-west-1}
    another Azure subscription:
      quirks.azure.system: [subscriptionId]
      resources.provider: {type: "pulumi:providers:azure", props: {subscriptionId: {$secret: CANARY-1}}, safe: true}
      resources.data.type: azure:storage/account:Account
      steps.1.set: {provider.props.subscriptionId: {$secret: CANARY-2}}
    another GitHub owner:
      quirks.github.system: [owner]
      resources.provider: {type: "pulumi:providers:github", props: {owner: shop}, safe: true}
      resources.data.type: github:index/repository:Repository
      steps.1.set: {provider.props.owner: store}
    another Vault, for an unwrapped provider with a guarded resource:
      quirks.vault.system: [address]
      resources.provider: {type: "pulumi:providers:vault", props: {address: "https://one.example"}}
      resources.data.type: vault:index/mount:Mount
      resources.data.guard: true
      steps.1.set: {provider.props.address: "https://two.example"}

without the call a new host strands everything:
  <<: *postgres
  steps:
    - {set: {provider.safe: null}}
    - {set: {provider.props.host: two.example}, systems: {orders: one.example}}

the same system at a new address keeps everything:
  <<: *postgres
  quirks: {postgresql: {system: [host], same_systems: {two.example: one.example}}}
  steps:
    - {}
    - {set: {provider.props.host: two.example}, expect: block}
    - {approve: same-system, run: up, expect: pass}
    - {set: {orders.props.size: 2}}

a move that fails halfway can be finished:
  <<: *postgres
  steps:
    - {}
    - {set: {provider.props.host: two.example}, expect: block}
    - {set: {"quirks.postgresql:index/database:Database.fails": [create users]}, approve: move, expect: error, created: [orders]}
    - {set: {"quirks.postgresql:index/database:Database.fails": null}, expect: block}
    - {approve: move, run: up, expect: pass, gone: [orders], replaced: [users], systems: {orders: two.example, users: two.example}}
    - {run: up --expect-no-changes}

a default provider is protected too, and can move:
  quirks: {postgresql: {system: [host]}}
  config: {"postgresql:host": one.example}
  safe_providers: true
  resources:
    orders: {type: "postgresql:index/database:Database", props: {name: orders}}
  steps:
    - {}
    - {set: {"config.postgresql:host": two.example}, expect: block}
    - {run: preview, expect: block}
    - {approve: move, run: up, expect: pass, replaced: [orders], systems: {orders: two.example}}
    - {run: up --expect-no-changes}
  cases:
    plainly: {steps.2.check: true}
    after an invoke: {invoke: "postgresql:index:getVersion"}
    behind a transform of the program's: {own_transform: true}

a guard that starts after the provider is registered fails the run:
  quirks: {postgresql: {system: [host]}}
  config: {"postgresql:host": one.example}
  imports: false
  resources:
    orders: {type: "postgresql:index/database:Database", props: {name: orders}}
  steps:
    - {}
    - {set: {orders.guard: late}, expect: error, says: [called too late, "Database::orders"]}
    - {set: {"config.postgresql:host": two.example}, expect: error, says: [started too late, the postgresql provider]}

an invoke right after the last run updated its provider is in time:
  config: {"postgresql:host": one.example, "postgresql:password": one}
  invoke: "postgresql:index:getVersion"
  resources:
    orders: {type: "postgresql:index/database:Database", props: {name: orders}, guard: true}
  steps:
    - {}
    - {set: {"config.postgresql:password": two}}
    - {run: up --skip-preview --expect-no-changes}
    - {run: up --expect-no-changes}

a target in the environment is remembered:
  quirks: {postgresql: {system: [$PGHOST]}}
  safe_providers: true
  resources:
    provider: {type: "pulumi:providers:postgresql"}
    orders: {type: "postgresql:index/database:Database", props: {name: orders}, options: {provider: provider}}
  steps:
    - {env: {PGHOST: one.example}}
    - {env: {PGHOST: two.example}, run: preview, expect: block, never_says: ["To really move ("]}
    - {env: {PGHOST: two.example}, expect: block}
    - {env: {PGHOST: ONE.example, PGPASSWORD: CANARY}, run: up --expect-no-changes}
  cases:
    explicit: {}
    default: {resources.provider: null, resources.orders.options: null}
    default, behind a transform of the program's: {resources.provider: null, resources.orders.options: null, own_transform: true}

credentials and behaviour change in place:
  quirks: {aws: {accepts: {secretKey: CANARY-one}}}
  resources:
    provider:
      type: pulumi:providers:aws
      props: {region: us-east-1, accessKey: AKIAQAAAAAAAQAAAAAAA, secretKey: CANARY-one, maxRetries: "3"}
    data: {type: "aws:s3/bucket:Bucket", props: {size: 1}, options: {provider: provider}}
  steps:
    - {}
    - {set: {provider.safe: true}, run: up --expect-no-changes}
    - set:
        {quirks.aws.accepts.secretKey: CANARY-two, provider.props.secretKey: CANARY-two, provider.props.accessKey: AKIAQAAAAAAAQAAAAAAB,
         provider.props.maxRetries: "9", provider.props.defaultTags: '{"tags":{"team":"a"}}', provider.props.region: {$secret: us-east-1},
         provider.props.assumeRoles: '[{"roleArn":"arn:aws:iam::000000000001:role/ci"}]', versions.aws: 2.0.0, data.props.size: 2}
    - {run: up --expect-no-changes}
    - {set: {provider.safe: null}, run: up --expect-no-changes}

a region that is written out or left out is compared with the stored resources:
  quirks: {"aws:s3/bucket:Bucket": {reports: {arn: "arn:aws:s3:us-east-1:111111111111:{name}"}}}
  resources:
    provider: {type: "pulumi:providers:aws", safe: true}
    data: {type: "aws:s3/bucket:Bucket", options: {provider: provider}}
  steps:
    - {}
    - {set: {provider.props.region: eu-west-1}, expect: block}
    - {set: {provider.props.region: us-east-1}}
    - {set: {provider.props.region: null}, env: {AWS_REGION: eu-west-1}, expect: block}
    - {env: {AWS_REGION: us-east-1}}

a region that each resource sets itself only warns:
  resources:
    provider: {type: "pulumi:providers:aws", props: {region: us-east-1}, safe: true}
    data: {type: "aws:s3/bucket:Bucket", props: {region: us-east-1}, options: {provider: provider}}
  steps:
    - {}
    - {set: {provider.props.region: eu-west-1}, run: up, expect: warning}

resources can switch to another provider with the same target, and to no other:
  quirks: {postgresql: {system: [host]}}
  config: {"postgresql:host": one.example}
  safe_providers: true
  resources:
    orders: {type: "postgresql:index/database:Database", props: {name: orders}}
  steps:
    - {}
    - {set: {config: {}, provider: {type: "pulumi:providers:postgresql", props: {host: one.example}}, orders.options.provider: provider}, run: up}
    - {set: {provider.name: renamed}, run: up}
    - {set: {provider.name: elsewhere, provider.props.host: two.example}, expect: block, finding: "renamed: provider"}
    - {approve: move, expect: pass, replaced: [orders], systems: {orders: two.example}}

a provider that the catalogue lacks:
  quirks: {acme: {system: [site], replaced_by: [site]}}
  resources:
    account: {type: "aws:iam/role:Role", props: {name: first}}
    provider: {type: "pulumi:providers:acme", props: {site: here, login: a}, safe: true, target: "${account.name}"}
    store: {type: "acme:index:Store", options: {provider: provider}}
  steps:
    - {}
    - {set: {provider.props.login: b}, run: up}
    - {set: {provider.props.site: there}, expect: block, finding: "provider: provider"}
    - {set: {provider.props.site: here, provider.target: second}, expect: block, says: ["target: first -> second"]}
    - {set: {provider.target: {$secret: first}}, run: up --expect-no-changes}
    - {set: {provider.target: {$secret: CANARY}}, run: preview, expect: block}

an unchanged target vouches for a new profile:
  resources:
    provider: {type: "pulumi:providers:aws", props: {profile: laptop}, safe: true, target: "111111111111"}
    data: {type: "aws:s3/bucket:Bucket", options: {provider: provider}}
  steps:
    - {}
    - {set: {provider.props.profile: ci}, run: up}

the policy file can describe a provider:
  resources:
    group: {type: "shop:index:Group", kind: component, safe: true}
    provider: {type: "pulumi:providers:acme", props: {site: "https://here.example"}, options: {parent: group}}
    store: {type: "acme:index:Store", options: {provider: provider}}
  steps:
    - {file: {replaceguard.toml: "[providers.acme.targets.site]\nkeys = ['site']\ncompare = 'url'\n"}}
    - {set: {provider.props.site: "https://HERE.example:443/"}}
    - {set: {provider.props.site: "https://there.example"}, expect: block}

a server that is replaced under its old name comes back with its databases:
  quirks:
    postgresql: {system: [host]}
    aws:rds/instance:Instance: {identity: [identifier], deletes_first: true, reports: {host: "{identifier}.example"}}
  resources:
    server: {type: "aws:rds/instance:Instance", props: {identifier: main, zone: a}}
    password: {type: "random:index/randomPassword:RandomPassword", props: {zone: a}}
    provider: {type: "pulumi:providers:postgresql", props: {host: "${server.host}", password: "${password.endpoint}"}, safe: true, target: main}
    orders: {type: "postgresql:index/database:Database", props: {name: orders}, options: {provider: provider}}
  steps:
    - {}
    - {set: {password.props.zone: b}, run: up, replaced: [password]}
    - {set: {server.props.zone: b}, expect: block, finding: "server: edit"}
    - {run: preview, expect: block, finding: "server: edit", says: ['"orders"']}
    - {approve: proceed, run: up, expect: pass, replaced: [server, orders], systems: {orders: main.example}}
