//! The provider's answers.

use std::sync::OnceLock;

use prost::Message;
use serde_json::{Value, json};
use tonic::Status;

use crate::cloud::{self, Object};
use crate::grpc::{Answer, Plugin, call};
use crate::messages::*;
use crate::quirks::{self, Quirks};
use crate::values::{UNKNOWN, at, changed_keys, is_secret, json_of, plain, set, struct_of, text_at};

pub struct Provider {
    package: String,
    version: String,
    config: OnceLock<Value>,
}

/// The type and the name in a URN.
fn parts(urn: &str) -> (&str, &str) {
    let parts: Vec<&str> = urn.splitn(4, "::").collect();
    (parts[2].rsplit('$').next().unwrap(), parts[3])
}

fn decode<T: Message + Default>(request: &[u8]) -> T {
    T::decode(request).unwrap()
}

impl Plugin for Provider {
    fn answer(&self, method: &str, request: &[u8]) -> Answer {
        Ok(match method {
            "GetPluginInfo" => Text { text: self.version.clone() }.encode_to_vec(),
            "CheckConfig" => Properties { properties: decode::<CheckRequest>(request).news }.encode_to_vec(),
            "DiffConfig" => self.diff_config(decode(request))?.encode_to_vec(),
            "Configure" => {
                self.config.get_or_init(|| json_of(decode::<ConfigureRequest>(request).args));
                ConfigureResponse { accept_secrets: true, supports_preview: true, supports_autonaming: true }
                    .encode_to_vec()
            }
            "Check" => self.check(decode(request)).encode_to_vec(),
            "Diff" => diff(decode(request)).encode_to_vec(),
            "Create" => self.create(decode(request))?.encode_to_vec(),
            "Read" => self.read(decode(request)).encode_to_vec(),
            "Update" => self.update(decode(request))?.encode_to_vec(),
            "Delete" => self.delete(decode(request)).map(|()| Vec::new())?,
            "Invoke" => Properties { properties: struct_of(&json!({ "system": self.system() })) }.encode_to_vec(),
            "Construct" => self.construct(decode(request))?.encode_to_vec(),
            "Cancel" => Vec::new(),
            _ => return Err(Status::unimplemented(method)),
        })
    }
}

impl Provider {
    pub fn new(package: &str, version: &str) -> Self {
        Self { package: package.into(), version: version.into(), config: OnceLock::new() }
    }

    fn system(&self) -> String {
        let quirks = quirks::of(&self.package);
        let read = |key: &String| {
            key.strip_prefix('$')
                .map_or_else(|| text_at(self.config.wait(), key), |name| std::env::var(name).unwrap_or_default())
        };
        let system: String = quirks.system.iter().map(read).collect();
        quirks.same_systems.get(&system).cloned().unwrap_or(system)
    }

    fn permit(&self, operation: &str, urn: &str) -> Result<(), Status> {
        let (type_name, name) = parts(urn);
        let is_logged_in =
            quirks::of(&self.package).accepts.iter().all(|(key, value)| text_at(self.config.wait(), key) == *value);
        match quirks::of(type_name).fails.contains(&format!("{operation} {name}")) {
            false if is_logged_in => Ok(()),
            _ => Err(Status::unknown(format!("the cloud refused to {operation} it"))),
        }
    }

    fn diff_config(&self, request: DiffRequest) -> Result<DiffResponse, Status> {
        let replaced_by = quirks::of(&self.package).replaced_by;
        let diffs = changed_keys(&json_of(request.olds), &json_of(request.news));
        let replaces = diffs.iter().filter(|key| replaced_by.contains(key)).cloned().collect();
        let response = DiffResponse {
            changes: if diffs.is_empty() { 1 } else { 2 },
            diffs,
            replaces,
            delete_before_replace: false,
        };
        if replaced_by.is_empty() { Err(Status::unimplemented("DiffConfig")) } else { Ok(response) }
    }

    fn check(&self, request: CheckRequest) -> Properties {
        let (type_name, name) = parts(&request.urn);
        let (quirks, olds, mut news) = (quirks::of(type_name), json_of(request.olds), json_of(request.news));
        let mut defaults = quirks.defaults.get(&self.version).cloned().unwrap_or_default();
        if let Some(path) = quirks.identity.last() {
            let suffix: String = request.random_seed.iter().take(3).map(|byte| format!("{byte:02x}")).collect();
            let fresh =
                request.proposed_name.map_or(format!("{}-{suffix}", name.replace('/', "-")), |proposed| proposed.text);
            defaults.insert(
                path.clone(),
                Some(at(&olds, path).clone()).filter(|old| !old.is_null()).unwrap_or(fresh.into()),
            );
        }
        defaults.retain(|path, _| at(&news, path).is_null());
        news["__defaults"] = defaults.keys().cloned().collect();
        defaults.into_iter().for_each(|(path, value)| set(&mut news, &path, value));
        Properties { properties: struct_of(&news) }
    }

    fn create(&self, request: CreateRequest) -> Result<ObjectResponse, Status> {
        let (type_name, name) = parts(&request.urn);
        let (quirks, inputs) = (quirks::of(type_name), json_of(request.properties));
        if request.preview {
            return Ok(ObjectResponse {
                properties: struct_of(&outputs(&quirks, &inputs, UNKNOWN)),
                ..Default::default()
            });
        }
        self.permit("create", &request.urn)?;
        let (system, serial) = (self.system(), cloud::random());
        let named: Vec<String> = quirks.identity.iter().map(|path| text_at(&inputs, path)).collect();
        let id = if named.is_empty() { format!("id-{serial}") } else { named.join("+") };
        if !quirks.overwrites && cloud::find(&system, type_name, &id).is_some() {
            return Err(Status::already_exists("an object of that name already exists"));
        }
        let (owner, outputs) = (text_at(&inputs, &quirks.owner), outputs(&quirks, &inputs, &serial));
        let response = ObjectResponse { id: id.clone(), properties: struct_of(&outputs), inputs: None };
        Object { system, type_name: type_name.into(), id, serial, label: name.into(), owner, outputs }.save();
        Ok(response)
    }

    fn read(&self, request: ReadRequest) -> ObjectResponse {
        let Some(object) = cloud::find(&self.system(), parts(&request.urn).0, &request.id) else {
            return ObjectResponse::default();
        };
        let mut imported = object.outputs.clone();
        imported["endpoint"] = Value::Null;
        let inputs = request.inputs.filter(|inputs| !inputs.fields.is_empty()).or(struct_of(&imported));
        ObjectResponse { id: object.id, properties: struct_of(&object.outputs), inputs }
    }

    fn update(&self, request: UpdateRequest) -> Result<Properties, Status> {
        let type_name = parts(&request.urn).0;
        let (quirks, olds) = (quirks::of(type_name), json_of(request.olds));
        let mut outputs = outputs(&quirks, &json_of(request.news), "");
        outputs["endpoint"] = olds["endpoint"].clone();
        if request.preview {
            quirks.unknown_on_update.iter().for_each(|path| set(&mut outputs, path, UNKNOWN.into()));
        } else {
            self.permit("update", &request.urn)?;
            let object = cloud::find(&self.system(), type_name, &request.id)
                .ok_or_else(|| Status::not_found("there is no such object"))?;
            Object { outputs: outputs.clone(), ..object }.save();
        }
        Ok(Properties { properties: struct_of(&outputs) })
    }

    fn delete(&self, request: ObjectRequest) -> Result<(), Status> {
        self.permit("delete", &request.urn)?;
        match cloud::find(&self.system(), parts(&request.urn).0, &request.id) {
            Some(object) if object.outputs["deletionProtection"] == true => {
                return Err(Status::unknown("deletion protection is on"));
            }
            object => object.iter().for_each(Object::delete),
        }
        Ok(())
    }

    /// A component with one child, which gets the component's inputs.
    fn construct(&self, request: ConstructRequest) -> Result<Text, Status> {
        let register = |request_to_send| {
            call::<Text>(&request.monitor, "/pulumirpc.ResourceMonitor/RegisterResource", request_to_send)
        };
        let component = register(RegisterRequest {
            type_name: request.type_name.clone(),
            name: request.name.clone(),
            parent: request.parent.clone(),
            ..Default::default()
        })?;
        let (type_name, name) = (format!("{}:index:Part", self.package), format!("{}-part", request.name));
        register(RegisterRequest {
            type_name,
            name,
            parent: component.text.clone(),
            custom: true,
            object: request.inputs.clone(),
            version: self.version.clone(),
        })?;
        Ok(component)
    }
}

/// The inputs as the cloud reports them, with an `endpoint` that no two objects share.
fn outputs(quirks: &Quirks, inputs: &Value, serial: &str) -> Value {
    let mut outputs = inputs.clone();
    outputs["__defaults"] = Value::Null;
    quirks
        .fills
        .iter()
        .filter(|(path, _)| at(inputs, path).is_null())
        .for_each(|(path, value)| set(&mut outputs, path, value.clone()));
    for (path, value) in &quirks.reports {
        let filled = value.as_str().and_then(|text| {
            let (before, rest) = text.split_once('{')?;
            let (source, after) = rest.split_once('}')?;
            Some(format!("{before}{}{after}", text_at(inputs, source)).into())
        });
        set(&mut outputs, path, filled.unwrap_or_else(|| value.clone()));
    }
    outputs["endpoint"] = if serial == UNKNOWN { UNKNOWN.into() } else { format!("endpoint-{serial}").into() };
    outputs
}

fn diff(request: DiffRequest) -> DiffResponse {
    let quirks = quirks::of(parts(&request.urn).0);
    let (olds, old_inputs, news) = (json_of(request.olds), json_of(request.old_inputs), json_of(request.news));
    let is_ignored = |path: &str| {
        request.ignore_changes.iter().any(|ignored| format!("{path}.").starts_with(&format!("{ignored}.")))
    };
    let differs = |path: &&String| {
        let (old, new) = (at(&olds, path), at(&news, path));
        !is_ignored(path)
            && (plain(old) != plain(new)
                || (quirks.minds_secrecy && is_secret(at(&old_inputs, path)) != is_secret(new)))
    };
    let replaces: Vec<String> = quirks
        .force_new
        .iter()
        .chain(&quirks.identity)
        .filter(differs)
        .map(|path| path.split('.').next().unwrap().into())
        .collect();
    let diffs = [changed_keys(&old_inputs, &news), replaces.clone()].concat();
    DiffResponse {
        changes: if diffs.is_empty() { 1 } else { 2 },
        diffs,
        replaces,
        delete_before_replace: quirks.deletes_first,
    }
}
