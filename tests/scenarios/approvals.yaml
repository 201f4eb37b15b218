_db: &db {type: "aws:rds/instance:Instance", props: {identifier: orders, zone: a, tags: {at: "${now}"}}, guard: true}
_quirks: &quirks {"aws:rds/instance:Instance": {identity: [identifier]}}

a code works once, and survives a failed run:
  quirks: *quirks
  resources: {db: *db}
  steps:
    - {}
    - {set: {db.props.zone: b}, run: preview, expect: block, says: [must be deleted before the new one exists]}
    - {set: {"quirks.aws:rds/instance:Instance.fails": [delete db]}, approve: proceed, expect: error}
    - {set: {"quirks.aws:rds/instance:Instance.fails": null}, approve: proceed, run: up, expect: pass, replaced: [db], says: [deleted first]}
    - {approve: proceed, expect: warning, says: [is spent]}
    - {set: {db.props.zone: a}, approve: proceed, expect: block}

a code covers no other edit and no other resource:
  quirks: *quirks
  resources:
    db: *db
    db2: {type: "aws:rds/instance:Instance", props: {identifier: users, zone: a}, guard: true}
  steps:
    - {}
    - {set: {db.props.zone: b}, run: preview, expect: block}
    - {set: {db.props.zone: c}, approve: proceed, expect: block}
    - {set: {db.props.source: x}, approve: proceed, expect: block}
    - {set: {db.props.zone: a, db.props.source: null, db2.props.zone: b}, approve: proceed, expect: block, finding: "db2: edit"}

an approved plan can be saved and applied:
  quirks: *quirks
  resources:
    db: {type: "aws:rds/instance:Instance", props: {identifier: orders, zone: a}, guard: true}
  steps:
    - {}
    - {set: {db.props.zone: b}, run: preview, expect: block}
    - {approve: proceed, run: preview --save-plan plan.json, expect: pass}
    - {approve: proceed, run: up --skip-preview --plan plan.json, expect: pass, replaced: [db]}

an approved replacement under a fixed name goes delete-first:
  quirks: *quirks
  resources: {db: *db}
  steps:
    - {}
    - {set: {db.props.zone: b}, expect: block}
    - {approve: proceed, expect: pass, replaced: [db]}
  cases:
    behind a transform of the program's: {own_transform: true}
    unless the program sets the other order:
      resources.db.options.deleteBeforeReplace: false
      steps.2: {approve: proceed, expect: error, says: [already exists]}

a requested replacement can be approved:
  quirks: *quirks
  resources: {db: *db}
  steps:
    - {}
    - {run: preview --replace <db>, expect: block}
    - {run: up --replace <db>, approve: proceed, expect: pass, replaced: [db]}
    - {run: up --skip-preview --replace <db>, approve: proceed, expect: block}

a code also works when the provider cannot be asked:
  quirks: *quirks
  resources: {db: *db}
  steps:
    - {}
    - {set: {db.props.zone: b}, env: &blind {REPLACEGUARD_PROVIDER_TIMEOUT: "0"}, run: preview, expect: block, finding: "db: edit", says: [This is a guess, not checked]}
    - {env: *blind, approve: proceed, run: up, expect: pass, replaced: [db]}

a cascade that failed halfway is finished with the same code:
  resources:
    subnet: {type: "aws:ec2/subnet:Subnet", props: {zone: a}}
    db: {type: "aws:rds/instance:Instance", props: {source: "${subnet.id}"}, guard: true}
  steps:
    - {}
    - {set: {subnet.props.zone: b}, expect: block, finding: "subnet: edit"}
    - {set: {"quirks.aws:rds/instance:Instance.fails": [create db]}, approve: proceed, expect: error, created: [subnet]}
    - {set: {quirks: {}}, approve: proceed, expect: warning, gone: [subnet], replaced: [db]}

an entry in the policy file approves one property for some stacks until a day:
  quirks: *quirks
  resources: {db: *db}
  steps:
    - {}
    - set: {db.props.zone: b}
      file: {replaceguard.toml: "[[allow]]\nresource = 'db'\nproperty = 'zone'\nstacks = ['dev']\nexpires = 2020-01-01\n"}
      expect: block
    - {run: preview, expect: block, says: [expired on 2020-01-01]}
    - {file: {replaceguard.toml: "[[allow]]\nresource = 'db'\nproperty = 'zone'\nstacks = ['prod']\n"}, expect: block}
    - {file: {replaceguard.toml: "[[allow]]\nresource = 'db'\nproperty = 'engine'\n"}, expect: block}
    - {file: {replaceguard.toml: "[[allow]]\nresource = 'db'\nproperty = 'zone'\nstacks = ['d*']\nexpires = 2999-01-01\n"}, expect: pass, replaced: [db]}
    - {expect: warning, says: [covers nothing]}

deletion protection is met before any dependent is deleted:
  quirks: *quirks
  resources:
    db: {type: "aws:rds/instance:Instance", props: {identifier: orders, zone: a, deletionProtection: true, skipFinalSnapshot: true}, guard: true}
    report: {type: "acme:index:Thing", props: {source: "${db.endpoint}"}}
  steps:
    - {}
    - {set: {db.props.zone: b}, run: preview, expect: block, says: [deletion protection is on, No final snapshot]}
    - {approve: proceed, expect: block, says: [Switch it off]}
    - {approve: proceed, run: preview, expect: block}
