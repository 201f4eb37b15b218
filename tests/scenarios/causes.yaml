an edit is blamed, and the upgrade beside it is cleared:
  quirks: {"aws:rds/instance:Instance": {defaults: {2.0.0: {storageType: gp3}}}}
  resources:
    db: {type: "aws:rds/instance:Instance", props: {zone: a}, guard: true}
  steps:
    - {}
    - {set: {versions.aws: 2.0.0, db.props.zone: b}, run: preview, expect: block, finding: "db: edit", says: [upgrade (1.0.0 -> 2.0.0) is not the cause], check: true}
    - {paste: {into: db}, run: preview, never_says: [to replace]}

an upgrade adds a default that would make a password anew:
  calls: [{target: STATEFUL}]
  quirks: {"random:index/randomPassword:RandomPassword": {identity: [], force_new: [numeric], defaults: {2.0.0: {numeric: true}}}}
  resources:
    password: {type: "random:index/randomPassword:RandomPassword", props: {length: 16}}
  steps:
    - {}
    - {set: {versions.random: 2.0.0}, run: preview, expect: block, finding: "password: upgrade", says: [the generated password], check: true}
    - {paste: {into: password}, run: preview, never_says: [to replace]}

an upgrade renames a property:
  quirks: {"acme:index:Thing": {force_new: [number, numeric]}}
  resources:
    thing: {type: "acme:index:Thing", props: {number: 4}, guard: true}
  steps:
    - {}
    - {set: {versions.acme: 2.0.0, thing.props: {numeric: 4}}, run: preview, expect: block, finding: "thing: upgrade"}

drift comes with the value to write:
  quirks: {"aws:rds/cluster:Cluster": {force_new: [availabilityZones, diskSize]}}
  resources:
    db: {type: "aws:rds/cluster:Cluster", props: {availabilityZones: [a, b], diskSize: 10}, guard: true}
  steps:
    - {}
    - {run: refresh --skip-preview}
    - {run: preview, expect: block, finding: "db: drift", check: true}
    - {paste: {into: db}, run: preview, never_says: [to replace]}
  cases:
    a third zone: {steps.1.cloud: {db: {availabilityZones: [a, b, c]}}, steps.2.says: ['["a", "b", "c"]']}
    a disk that grew: {steps.1.cloud: {db: {diskSize: 25}}, steps.2.says: ["{disk_size=25|diskSize: 25}"]}

a respelling is told from an edit:
  quirks: {"acme:index:Thing": {force_new: [value], minds_secrecy: true}}
  resources:
    thing: {type: "acme:index:Thing", props: {value: centralus}, guard: true}
  steps:
    - {}
    - {set: {thing.props.value: Central US}, run: preview, expect: block, finding: "thing: respelling"}
    - {paste: {into: thing}, run: up --expect-no-changes}
  cases:
    case and spaces: {steps.1.check: true}
    a name and an id: {resources.thing.props.value: main, steps.1.set: {thing.props.value: projects/shop/global/networks/main}}
    a list in another order: {resources.thing.props.value: [a, b], steps.1.set: {thing.props.value: [b, a]}}
    plain and secret: {steps.1.set: {thing.props.value: {$secret: centralus}}, steps.2: {set: {thing.props.value: centralus}}}

an index shift is one finding:
  calls: [{target: STATEFUL}]
  resources:
    table-0: {type: "aws:dynamodb/table:Table", props: {name: audit}}
    table-1: {type: "aws:dynamodb/table:Table", props: {name: carts}}
    table-2: {type: "aws:dynamodb/table:Table", props: {name: orders}}
    table-3: {type: "aws:dynamodb/table:Table", props: {name: users}}
  steps:
    - {}
    - set: {table-1.props.name: orders, table-2.props.name: users, table-3: null}
      run: preview
      expect: block
      finding: "table-1: index-shift"
      says: ['"table-orders": aliases{=[pulumi.Alias(name=|: [}', table-users]
      check: true
    - {expect: block}
    - set:
        {table-0.name: table-audit, table-0.options.aliases: [table-0], table-1.name: table-orders, table-1.options.aliases: [table-2],
         table-2.name: table-users, table-2.options.aliases: [table-3]}
      run: preview
      expect: block
      finding: "table-1: removal"
      never_says: [to replace]

a cascade over two hops is one finding:
  calls: [{}]
  resources:
    subnet: {type: "aws:ec2/subnet:Subnet", props: {zone: a}}
    web: {type: "aws:ec2/instance:Instance", props: {source: "${subnet.id}"}}
    api: {type: "aws:ec2/instance:Instance", props: {source: "${subnet.id}"}}
    disk: {type: "aws:ebs/volume:Volume", props: {source: "${web.id}"}}
    ip: {type: "aws:ec2/eip:Eip", props: {source: "${api.id}"}}
  steps:
    - {}
    - set: {subnet.props.zone: b}
      run: preview
      expect: block
      finding: "subnet: edit"
      says: ['"disk": replaced after web through source; loses everything on the disk', '"ip": replaced after api']
      check: true
    - {expect: block, finding: "subnet: edit"}
    - {approve: proceed, expect: pass, replaced: [subnet, web, api, disk, ip]}

a secret that forces a replacement is named by its path alone:
  resources:
    db: {type: "aws:rds/instance:Instance", props: {zone: {$secret: CANARY-one}}, guard: true}
  steps:
    - {}
    - {set: {db.props.zone: {$secret: CANARY-two}}, run: preview, expect: block, finding: "db: edit", says: ["zone: [secret] -> [secret]"]}
    - {approve: proceed, expect: pass, replaced: [db]}

a secret inside another value is hidden there too:
  resources:
    vault: {type: "acme:index:Thing", props: {key: {$secret: CANARY-one}}}
    db: {type: "aws:rds/instance:Instance", props: {zone: a}, guard: true}
  steps:
    - {}
    - {set: {db.props.zone: "postgres://me:CANARY-one@db"}, expect: block, says: ['zone: "a" -> [secret]']}

the fix for an unknown value and for a taint work:
  quirks: {"acme:index:Thing": {force_new: [], unknown_on_update: [zone]}}
  resources:
    up: {type: "acme:index:Thing", props: {zone: a, size: 1}}
    db: {type: "aws:rds/instance:Instance", props: {zone: "${up.zone}"}, guard: true}
  steps:
    - {}
    - {set: {up.props.size: 2}, run: preview, expect: warning}
    - {paste: {into: db}, run: preview, never_says: [to replace]}
    - {run: state taint <db> --yes}
    - {run: preview, expect: block, finding: "db: request", check: true}
    - {run: the printed command}
    - {run: preview, never_says: [to replace]}
