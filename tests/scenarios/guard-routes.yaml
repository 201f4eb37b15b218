_db: &db {type: "aws:rds/instance:Instance", props: {identifier: orders, zone: a}}
_quirks: &quirks {"aws:rds/instance:Instance": {identity: [identifier]}}

an upstream that is deleted first cannot take a guarded resource along:
  quirks: {"aws:ec2/subnet:Subnet": {deletes_first: true}}
  resources:
    subnet: {type: "aws:ec2/subnet:Subnet", props: {name: main, zone: a}}
    db: {type: "aws:rds/instance:Instance", props: {source: "${subnet.endpoint}"}}
    report: {type: "acme:index:Thing", props: {source: "${db.endpoint}"}}
  steps:
    - {}
    - {set: {db.guard: true, subnet.props.zone: b}, expect: block, finding: "subnet: edit"}
    - {run: preview, expect: block, finding: "subnet: edit", says: ['"db": replaced through source', '"report": replaced after db']}
    - {set: {subnet.props.zone: a}, run: up --expect-no-changes}
    - {set: {subnet.props.zone: b}, expect: block, finding: "subnet: edit"}
    - {approve: proceed, expect: pass, replaced: [subnet, db, report]}
  cases:
    by an edit: {}
    by --replace:
      resources.subnet.options.deleteBeforeReplace: true
      steps: [{}, {set: {db.guard: true}, run: up --skip-preview --replace <subnet>, expect: block, finding: "subnet: request"}]
    when the provider cannot be asked:
      steps: [{}, {set: {db.guard: true, subnet.props.zone: b}, env: {REPLACEGUARD_PROVIDER_TIMEOUT: "0"}, expect: block}]
    while the guarded one gets an alias:
      steps: [{}, {set: {db.guard: true, db.name: store, db.options.aliases: [db], subnet.props.zone: b}, expect: block}]

an upstream replacement that only updates it passes in its own order:
  quirks: {"aws:ec2/subnet:Subnet": {deletes_first: true}}
  resources:
    subnet: {type: "aws:ec2/subnet:Subnet", props: {name: main, zone: a}}
    db: {type: "aws:rds/instance:Instance", props: {peer: "${subnet.endpoint}"}}
  steps:
    - {}
    - {set: {db.guard: true, subnet.props.zone: b}, replaced: [subnet]}
    - {set: {subnet.props.zone: c}, run: up, replaced: [subnet]}

a provider that would replace it is stopped before it changes:
  quirks: {acme: {system: [site], replaced_by: [site]}}
  config: {"acme:site": here}
  resources:
    db: {type: "acme:index:Store", props: {name: orders}}
  steps:
    - {}
    - {set: {db.guard: true, "config.acme:site": there}, expect: block}
    - {expect: block}
    - {run: preview, expect: block, says: ['"db"']}
    - {set: {"config.acme:site": here}, run: up --expect-no-changes}
  cases:
    default: {}
    default, after an invoke: {invoke: "acme:index:whoAmI"}
    explicit:
      resources.provider: {type: "pulumi:providers:acme", props: {site: here}}
      resources.db.options.provider: provider
      steps.1: {set: {db.guard: true, provider.props.site: there}, expect: block, finding: "provider: provider"}
      steps.4.set: {provider.props.site: here}

a rename is blocked, and its alias is printed:
  quirks: *quirks
  resources:
    db: {<<: *db, guard: true}
    group: {type: "shop:index:Group", kind: component}
  steps:
    - {}
    - {set: {db.name: store}, run: up, expect: block, finding: "db: rename", says: [aliases]}
    - {expect: block, finding: "db: rename"}
    - {paste: {into: db}}
    - {set: {db.props.zone: b}, expect: block}
  cases:
    under a fixed name: {steps.1.check: true}
    with a wrong alias: {steps.1.set: {db.name: store, db.options.aliases: [nope]}, steps.3.set: {db.options.aliases: null}}
    into a component: {steps.1.set: {db.options.parent: group}}
    on the first guarded run: {resources.db.guard: null, steps.1.set: {db.name: store, db.guard: true}}
    with a generated name: {resources.db.props.identifier: null, steps.2.run: preview}

a child follows the alias of its component:
  resources:
    group: {type: "shop:index:Group", kind: component, guard: true}
    db: {name: group-db, type: "aws:rds/instance:Instance", props: {zone: a}, options: {parent: group}}
  steps:
    - {}
    - {set: {group.name: team, group.options.aliases: [group], db.name: team-db, db.props.zone: b}, run: up, expect: block, finding: "team-db: edit"}
    - {set: {db.props.zone: a}}

a removal is blocked:
  quirks: *quirks
  resources:
    db: {<<: *db, guard: true}
    other: {type: "acme:index:Thing"}
  steps:
    - {}
    - {set: {db: null}, run: preview, expect: block, finding: "db: removal"}
    - {expect: block, finding: "db: removal"}
  cases:
    with its call: {steps.1.check: true}
    with its call, until it is approved: {steps.2: {approve: proceed, expect: pass, gone: [db]}}
    on the run that adds a pattern: {resources.db.guard: null, steps.1.set: {db: null, calls: [{target: "aws:rds/*"}]}}
    unless it is retained: {resources.db.options.retainOnDelete: true, steps: [{}, {set: {db: null}, run: up}]}
    unless the run is targeted elsewhere: {steps.2: {run: up --skip-preview --target <other>}}
    even without the package: {steps.2: {set: {imports: false}, expect: error, says: [import replaceguard in the program]}}
    as a get: &as_a_get {steps.1.set: {db.guard: null, db.options.id: orders, db.props: {}}}
    as a get, behind a transform of the program's: {<<: *as_a_get, own_transform: true}
    as a get, while a transform of the program's is at work: {<<: *as_a_get, own_transform: true, transform_seconds: {other: 2}}
    as a get, on the first guarded run: {resources.db.guard: null, steps.1.set: {db.guard: true, db.options.id: orders, db.props: {}}}
    unless the program crashes first: {steps: [{}, {set: {db: null, crashes: true}, expect: error, says: [a fault of the program's]}]}
    when the program ends early: {steps.1.set: {exits_early: true}}
    when the program ends early, behind a transform of its own:
      own_transform: true
      steps.1.set: {exits_early: true, calls: [{target: STATEFUL}]}
      steps.2: {approve: proceed, expect: error, says: [without a call to exit]}
    when the program ends early on the first guarded run: {resources.db.guard: null, steps.1.set: {exits_early: true, calls: [{target: STATEFUL}]}}

an import cannot point it at another object:
  resources:
    old: {type: "aws:s3/bucket:Bucket", props: {name: one}, options: {retainOnDelete: true}}
    spare: {type: "aws:s3/bucket:Bucket", props: {name: two}, options: {retainOnDelete: true}}
  steps:
    - {}
    - {set: {old: null, spare: null}}
    - {set: {data: {type: "aws:s3/bucket:Bucket", props: {name: one}, options: {import: one}, guard: true}}, run: up}
    - {set: {data.options.import: two, data.props.name: two}, expect: block, finding: "data: import", says: [another object]}
    - {set: {data.options.import: buckets/one, data.props.name: one}, run: preview, expect: block, finding: "data: import", says: [same object], check: true}
    - {expect: block}
    - {set: {data.options.import: null}, run: up --expect-no-changes}

an unfinished replacement can be finished:
  quirks: {"aws:rds/instance:Instance": {identity: [identifier], deletes_first: true}}
  resources: {db: *db}
  steps:
    - {}
    - {set: {db.props.zone: b, "quirks.aws:rds/instance:Instance.fails": [create db]}, expect: error, gone: [db]}
    - {set: {db.guard: true, "quirks.aws:rds/instance:Instance.fails": null}, run: up, created: [db]}

an old copy is deleted if it is another object:
  resources:
    db: {type: "aws:rds/instance:Instance", props: {zone: a}, guard: true}
  steps:
    - {}
    - {set: {db.props.zone: b}, expect: block}
    - {set: {"quirks.aws:rds/instance:Instance.fails": [delete db]}, approve: proceed, expect: error, created: [db]}
    - {set: {quirks: {}}, run: up, gone: [db]}

what a refresh finds gone is created again:
  quirks: *quirks
  resources:
    db: {<<: *db, guard: true}
  steps:
    - {}
    - {cloud: {db: null}, run: up --refresh, created: [db]}
    - {cloud: {db: null}, run: up --refresh --run-program --skip-preview, created: [db]}

a stack can be destroyed:
  quirks: *quirks
  resources:
    db: {<<: *db, guard: true}
  steps:
    - {}
    - {run: destroy --skip-preview, gone: [db]}
  cases:
    with the program:
      steps: [{}, {run: destroy --skip-preview, expect: error, says: [--run-program]}, {run: destroy --run-program, gone: [db]}]
    without guarded deletes:
      resources.db.guard: replacements
      steps: [{}, {set: {db.props.zone: b}, expect: block}, {run: destroy --skip-preview, gone: [db]}]
    in a review stack: {steps.0.file: {replaceguard.toml: "[stacks]\n'd*' = 'warn'\n"}}
    after a run in off mode:
      steps: [{}, {env: {REPLACEGUARD_MODE: "off"}, expect: pass}, {run: destroy --skip-preview, gone: [db]}]

warn mode prints the finding and lets it pass:
  resources:
    db: {type: "aws:rds/instance:Instance", props: {zone: a}, guard: true}
  steps:
    - {}
    - {set: {db.props.zone: b}, env: {REPLACEGUARD_MODE: warn}, run: up, expect: warning, finding: "db: edit", says: [NOTHING IS BLOCKED], replaced: [db]}

a change that added both guard and resource can be reverted:
  imports: false
  resources:
    other: {type: "acme:index:Thing"}
  steps:
    - {}
    - {set: {imports: true, db: {type: "aws:rds/instance:Instance", guard: true}}, created: [db]}
    - {set: {db: null}, expect: block}
    - {approve: proceed, expect: pass, gone: [db]}
    - {set: {imports: false}, run: up --expect-no-changes}

a program that is killed loses nothing:
  quirks: {"aws:rds/instance:Instance": {identity: [identifier], deletes_first: true}}
  resources:
    first: {type: "acme:index:Thing"}
    db: {<<: *db, options: {dependsOn: [first]}}
  steps:
    - {}
    - {set: {db.guard: true, db.props.zone: b, dies_after: first}, expect: error}
    - {set: {dies_after: null}, expect: block}
    - {set: {db.props.zone: a}}
