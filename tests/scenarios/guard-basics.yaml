_db: &db {type: "aws:rds/instance:Instance", props: {identifier: orders, zone: a, size: 1}}
_quirks: &quirks {"aws:rds/instance:Instance": {identity: [identifier]}}

routine runs pass in silence:
  quirks: *quirks
  resources:
    db: {<<: *db, guard: true}
  steps:
    - {guarded: [db]}
    - {set: {db.props.size: 2}, run: up}
    - {run: up --expect-no-changes}
    - {run: refresh --run-program --skip-preview}
    - {set: {db.props.size: 3}, run: preview --save-plan plan.json}
    - {run: up --plan plan.json --skip-preview}

adding the guard and taking it out again shows no diff:
  quirks: *quirks
  resources: {db: *db}
  imports: false
  steps:
    - {}
    - {set: {imports: true, db.guard: true}, run: up --expect-no-changes}
    - {set: {db.guard: null}, run: up --expect-no-changes}
    - {set: {imports: false}, run: destroy --skip-preview, gone: [db]}

a replacement is blocked in the run that adds the guard:
  quirks: *quirks
  resources: {db: *db}
  steps:
    - {}
    - set: {db.guard: true, db.props.zone: b}
      expect: block
      finding: "db: edit"
      says: ['aws:rds:Instance "db" would be replaced', 'zone: "a" -> "b"', its data and automated backups, REPLACEGUARD_ALLOW=db-]
    - {run: up, expect: block, says: [nothing has been changed]}
    - {paste: {into: db}, run: up --expect-no-changes}
  cases:
    create-first: {resources.db.props.identifier: null, steps.2.check: true}
    delete-first by the provider: {"quirks.aws:rds/instance:Instance.deletes_first": true}
    delete-first by the option: {resources.db.options.deleteBeforeReplace: true}
    behind a transform of the program's: {resources.db.options.deleteBeforeReplace: true, own_transform: true}

without the guard the same edit loses the object:
  quirks: {"aws:rds/instance:Instance": {identity: [identifier], deletes_first: true}}
  resources: {db: *db}
  steps:
    - {}
    - {set: {db.props.zone: b}, replaced: [db]}

every route is blocked, on the first guarded run and once armed:
  quirks: {"aws:rds/instance:Instance": {identity: [identifier], deletes_first: true}}
  resources:
    db: {<<: *db, options: {deleteBeforeReplace: true}}
    other: {type: "acme:index:Thing", props: {zone: a}}
  steps:
    - {}
    - {set: {db.guard: true}, expect: block}
    - {set: {}, run: up --skip-preview, expect: block}
  cases:
    --replace:
      steps:
        - {}
        - {set: {db.guard: true}, run: up --skip-preview --replace <db>, expect: block, finding: "db: request"}
        - {}
        - {run: up --replace <db>, expect: block, finding: "db: request"}
    --target: {steps.1.set: {db.guard: true, db.props.zone: b}, steps.1.run: up --skip-preview --target <db>, steps.2: {run: up --skip-preview --target <other>}}
    --continue-on-error: {steps.1.set: {db.guard: true, db.props.zone: b}, steps.1.run: up --skip-preview --continue-on-error}
    --refresh: {steps.1.cloud: {db: {zone: c}}, steps.1.run: up --skip-preview --refresh, steps.1.finding: "db: drift"}
    --refresh --run-program: {steps.1.cloud: {db: {zone: c}}, steps.1.run: up --skip-preview --refresh --run-program, steps.2.run: up --refresh --run-program}
    replaceOnChanges: {steps.1.set: {db.guard: true, db.props.size: 2, db.options.replaceOnChanges: [size]}, steps.1.finding: "db: edit"}
    replaceWith: {steps.1.set: {db.guard: true, other.props.zone: b, db.options.replaceWith: [other]}, steps.1.finding: "other: edit", steps.1.run: up, steps.2.created: [other]}
    a trigger: {resources.db.options.replacementTrigger: one, steps.1.set: {db.guard: true, db.options.replacementTrigger: two}, steps.1.finding: "db: request"}
    naming without randomness:
      {config: {"pulumi:autonaming": {mode: verbatim}}, resources.db.props.identifier: null, resources.db.options: {}, steps.1.set: {db.guard: true, db.props.zone: b}}
    naming without randomness and --replace:
      {config: {"pulumi:autonaming": {mode: verbatim}}, steps.1.run: up --skip-preview --replace <db>, steps.2: {}}

once armed, every route is still blocked:
  quirks: {"aws:rds/instance:Instance": {identity: [identifier], deletes_first: true}}
  resources:
    db: {<<: *db, guard: true, options: {replacementTrigger: one}}
  steps:
    - {}
    - {set: {db.options.replacementTrigger: two}, expect: block}
    - {set: {db.options.replacementTrigger: null}, run: up --expect-no-changes}
    - {set: {db.props.zone: b}, run: up --skip-preview --continue-on-error --target <db>, expect: block}
    - {set: {config: {"pulumi:autonaming": {mode: verbatim}}}, expect: block}
    - {env: {REPLACEGUARD_PROVIDER_TIMEOUT: "0"}, expect: block}

one preview shows the whole plan and every finding:
  calls: [{target: "aws:rds:Instance"}]
  resources:
    one: {type: "aws:rds/instance:Instance", props: {zone: a}}
    two: {type: "aws:rds/instance:Instance", props: {zone: a}}
    three: {type: "aws:rds/instance:Instance", props: {zone: a}}
    last: {type: "acme:index:Thing", props: {size: 1}, options: {dependsOn: [three]}}
  steps:
    - {guarded: [one, two, three]}
    - set: {one.props.zone: b, two.props.zone: b, three.props.zone: b, last.props.size: 2}
      run: up
      expect: block
      findings: ["one: edit", "two: edit", "three: edit"]
      says: [blocked 3 replacements, "acme:index:Thing last update"]

an unknown input only warns in the preview:
  quirks: {"acme:index:Thing": {force_new: [], unknown_on_update: [zone]}}
  resources:
    up: {type: "acme:index:Thing", props: {zone: a, size: 1}}
    db: {type: "aws:rds/instance:Instance", props: {zone: "${up.zone}"}, guard: true}
  steps:
    - {}
    - {set: {up.props.size: 2}, run: preview, expect: warning, finding: "db: unknown-value", says: [may be replaced, REPLACEGUARD_ALLOW], check: true}
    - {}
    - {set: {up.props.zone: b}, run: preview, expect: warning}
    - {expect: block}
    - {approve: proceed, expect: pass, replaced: [db]}

a resource in an apply that the preview skips only warns:
  quirks: {"acme:index:Thing": {unknown_on_update: [endpoint]}}
  resources:
    up: {type: "acme:index:Thing", props: {size: 1}}
    db: {type: "aws:rds/instance:Instance", props: {zone: a}, guard: true, inside_apply: "${up.endpoint}"}
  steps:
    - {}
    - {set: {up.props.size: 2}, run: preview, expect: warning}
    - {}
    - {set: {db.props.zone: b}, expect: block}

exactly what is named is guarded:
  resources:
    platform: {type: "shop:index:Platform", kind: component, guard: true}
    inner: {type: "shop:index:Inner", kind: component, options: {parent: platform}}
    deep: {type: "acme:index:Thing", props: {zone: a}, options: {parent: inner}}
    remote: {type: "acme:index:Bundle", kind: remote, props: {zone: a}, guard: true}
    left: {type: "shop:index:Left", kind: component}
    right: {type: "shop:index:Right", kind: component}
    mine: {name: twin, type: "acme:index:Thing", props: {zone: a}, options: {parent: left}, guard: true}
    yours: {name: twin, type: "acme:index:Thing", props: {zone: a}, options: {parent: right}}
  steps:
    - {guarded: [deep, remote-part, twin]}
    - {set: {yours.props.zone: b}, replaced: [twin]}
    - {set: {deep.props.zone: b, remote.props.zone: b, mine.props.zone: b}, run: preview, expect: block, findings: ["deep: edit", "remote-part: edit", "twin: edit"]}
    - {set: {deep.props.zone: a, mine.props.zone: a}, expect: block, finding: "remote-part: edit"}

a name beats exclude, which beats patterns:
  calls: [{target: STATEFUL}, {target: "acme:*", exclude: ["aws:ec2/instance:Instance", "acme:index:Loose"]}]
  resources:
    named: {type: "aws:ec2/instance:Instance", guard: true}
    excluded: {type: "aws:ec2/instance:Instance", props: {zone: a}}
    bucket: {type: "aws:s3/bucket:Bucket"}
    subnet: {type: "aws:ec2/subnet:Subnet"}
    thing: {type: "acme:index:Thing"}
    loose: {type: "acme:index:Loose"}
  steps:
    - {guarded: [named, bucket, thing]}
    - {set: {excluded.props.zone: b}, run: "$ replaceguard check", says: [nothing guarded is lost], expect: pass}
    - {replaced: [excluded]}

misuse is an error that says what to do:
  resources:
    db: {type: "aws:rds/instance:Instance", props: {zone: a}}
  steps:
    - {}
    - {set: {db.guard: late}, expect: error, says: [too late, right where the resource is created]}
    - {set: {db.guard: null, calls: [{target: "aws:rds:Instanse"}]}, expect: warning, says: [matches nothing, "nearest type in this stack is aws:rds/instance:Instance"]}
    - {set: {calls: [{target: "aws:rds/(a|b)"}]}, expect: error, says: [only * is a wildcard]}
    - {set: {calls: [{}]}, file: {replaceguard.toml: "\n\nexclud = []\n"}, expect: error, says: ["replaceguard.toml, line 3"]}
    - {env: {REPLACEGUARD_MODE: "off"}, expect: pass, says: [NOTHING IS GUARDED, "line 3"]}

routine changes pass under a whole-stack guard:
  calls: [{}]
  quirks:
    kubernetes:core/v1:ConfigMap: {identity: [metadata.name], force_new: [data], deletes_first: true}
    kubernetes:core/v1:Secret: {identity: [metadata.name], force_new: [stringData]}
    kubernetes:batch/v1:Job: {identity: [metadata.name], force_new: [spec], deletes_first: true}
    aws:iam/rolePolicyAttachment:RolePolicyAttachment: {identity: [role, policyArn], deletes_first: true}
  resources:
    web: {type: "kubernetes:apps/v1:Deployment", props: {spec: {image: "web:1", replicas: 1}}}
    settings: {type: "kubernetes:core/v1:ConfigMap", props: {metadata: {name: settings}, data: {a: "1"}}}
    token: {type: "kubernetes:core/v1:Secret", props: {stringData: {a: "1"}}}
    migrate: {type: "kubernetes:batch/v1:Job", props: {metadata: {name: migrate}, spec: {image: "web:1"}}}
    ingress: {type: "kubernetes:networking.k8s.io/v1:Ingress"}
    internal: {type: "kubernetes:core/v1:Service", props: {spec: {type: ClusterIP}}}
    binding: {type: "kubernetes:rbac.authorization.k8s.io/v1:RoleBinding", props: {zone: a}}
    task: {type: "aws:ecs/taskDefinition:TaskDefinition", props: {zone: a}}
    service: {type: "aws:ecs/service:Service", props: {taskDefinition: "${task.endpoint}"}}
    api: {type: "aws:apigateway/deployment:Deployment", props: {zone: a}}
    stage: {type: "aws:apigateway/stage:Stage", props: {deployment: "${api.id}"}}
    function: {type: "aws:lambda/function:Function", props: {code: one}}
    permission: {type: "aws:lambda/permission:Permission", props: {zone: a}}
    layer: {type: "aws:lambda/layerVersion:LayerVersion", props: {zone: a}}
    policy: {type: "aws:iam/rolePolicy:RolePolicy", props: {role: web}}
    attachment: {type: "aws:iam/rolePolicyAttachment:RolePolicyAttachment", props: {role: web, policyArn: read}}
    rule: {type: "aws:ec2/securityGroupRule:SecurityGroupRule", props: {zone: a}}
    page: {type: "aws:s3/bucketObjectv2:BucketObjectv2", props: {zone: a}}
    alarm: {type: "aws:cloudwatch/metricAlarm:MetricAlarm"}
    member: {type: "gcp:projects/iAMMember:IAMMember", props: {zone: a}}
    db: {type: "aws:rds/instance:Instance", props: {size: 1}}
  steps:
    - {}
    - run: up
      set:
        {web.props.spec.image: "web:2", settings.props.data.a: "2", token.props.stringData.a: "2", migrate.props.spec.image: "web:2",
         ingress: null, internal: null, binding.props.zone: b, task.props.zone: b, api.props.zone: b, function.props.code: two,
         permission.props.zone: b, layer.props.zone: b, policy: null, attachment.props.policyArn: write, rule.props.zone: b,
         page.props.zone: b, alarm: null, member.props.zone: b, db.props.size: 2, queue: {type: "aws:sqs/queue:Queue"}}
      replaced: [settings, token, migrate, binding, task, api, permission, layer, attachment, rule, page, member]
      gone: [ingress, internal, policy, alarm]
      created: [queue]

what only looks routine is blocked under a whole-stack guard:
  calls: [{}]
  quirks:
    kubernetes:core/v1:ConfigMap: {identity: [metadata.name], force_new: [data], deletes_first: true}
  resources:
    auth: {type: "kubernetes:core/v1:ConfigMap", props: {metadata: {name: aws-auth}, data: {a: "1"}}}
    public: {type: "kubernetes:core/v1:Service", props: {spec: {type: LoadBalancer}}}
    odd: {type: "acme:index:Thing", props: {zone: a}}
  steps:
    - {}
    - {set: {auth.props.data.a: "2", odd.props.zone: b}, run: preview, expect: block, findings: ["auth: edit", "odd: edit"]}
    - {set: {auth.props.data.a: "1", odd.props.zone: a, public: null}, expect: block, finding: "public: removal"}

a run that fails for a reason of its own is not blamed on the program or taken for a removal:
  resources:
    subnet: {type: "aws:ec2/subnet:Subnet", props: {name: main}}
    db: {type: "aws:rds/instance:Instance", props: {source: "${subnet.endpoint}"}, guard: true}
  steps:
    - {}
    - {set: {subnet.props.tags: new, "quirks.aws:ec2/subnet:Subnet.fails": [update subnet]}, expect: error, never_says: [replaceguard blocked, replaceguard cannot, replaceguard could]}
  cases:
    a failed update: {}
    a missing plugin:
      steps.1.set: {subnet.type: "absent:index:Thing"}
    a missing plugin in a preview:
      steps.1.set: {subnet.type: "absent:index:Thing"}
      steps.1.run: preview
