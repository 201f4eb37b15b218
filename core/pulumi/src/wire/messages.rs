//! The fields of Pulumi's protobuf messages that the guard uses, with the tags of `proto/pulumi/*.proto`.
//!
//! Properties and options stay as bytes. Most are never decoded, and a patch must keep the fields that are not here.

use std::collections::BTreeMap;

use bytes::Bytes;

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct DeploymentInfo {
    #[prost(string, tag = "1")]
    pub(crate) project: String,
    #[prost(string, tag = "2")]
    pub(crate) stack: String,
    #[prost(string, tag = "3")]
    pub(crate) organization: String,
    #[prost(btree_map = "string, string", tag = "4")]
    pub(crate) config: BTreeMap<String, String>,
    #[prost(string, repeated, tag = "5")]
    pub(crate) config_secret_keys: Vec<String>,
    #[prost(bool, tag = "6")]
    pub(crate) dry_run: bool,
    #[prost(int32, repeated, tag = "8")]
    pub(crate) features: Vec<i32>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Callback {
    #[prost(string, tag = "1")]
    pub(crate) target: String,
    #[prost(string, tag = "2")]
    pub(crate) token: String,
    #[prost(bool, tag = "3")]
    pub(crate) accepts_byte_string: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct CallbackRequest {
    #[prost(string, tag = "1")]
    pub(crate) token: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) request: Bytes,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct CallbackResponse {
    #[prost(bytes = "bytes", tag = "1")]
    pub(crate) response: Bytes,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct HookRegistration {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(message, optional, tag = "2")]
    pub(crate) callback: Option<Callback>,
    #[prost(bool, tag = "3")]
    pub(crate) on_dry_run: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct TransformRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(string, tag = "2")]
    pub(crate) name: String,
    #[prost(bool, tag = "3")]
    pub(crate) custom: bool,
    #[prost(string, tag = "4")]
    pub(crate) parent: String,
    #[prost(bytes = "bytes", tag = "5")]
    pub(crate) properties: Bytes,
    #[prost(bytes = "bytes", tag = "6")]
    pub(crate) options: Bytes,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct TransformResponse {
    #[prost(bytes = "bytes", optional, tag = "1")]
    pub(crate) properties: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "2")]
    pub(crate) options: Option<Bytes>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Options {
    #[prost(string, repeated, tag = "1")]
    pub(crate) depends_on: Vec<String>,
    #[prost(string, repeated, tag = "3")]
    pub(crate) ignore_changes: Vec<String>,
    #[prost(string, repeated, tag = "4")]
    pub(crate) replace_on_changes: Vec<String>,
    #[prost(string, tag = "5")]
    pub(crate) version: String,
    #[prost(message, repeated, tag = "6")]
    pub(crate) aliases: Vec<Alias>,
    #[prost(string, tag = "7")]
    pub(crate) provider: String,
    #[prost(string, tag = "11")]
    pub(crate) deleted_with: String,
    #[prost(bool, optional, tag = "12")]
    pub(crate) delete_before_replace: Option<bool>,
    #[prost(message, optional, tag = "16")]
    pub(crate) hooks: Option<Hooks>,
    #[prost(string, tag = "17")]
    pub(crate) import: String,
    #[prost(string, repeated, tag = "19")]
    pub(crate) replace_with: Vec<String>,
    #[prost(message, optional, tag = "20")]
    pub(crate) replacement_trigger: Option<prost_types::Value>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Hooks {
    #[prost(string, repeated, tag = "1")]
    pub(crate) before_create: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub(crate) after_create: Vec<String>,
    #[prost(string, repeated, tag = "3")]
    pub(crate) before_update: Vec<String>,
    #[prost(string, repeated, tag = "5")]
    pub(crate) before_delete: Vec<String>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Alias {
    #[prost(string, tag = "1")]
    pub(crate) urn: String,
    #[prost(message, optional, tag = "2")]
    pub(crate) spec: Option<AliasSpec>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct AliasSpec {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(string, tag = "2")]
    pub(crate) type_name: String,
    #[prost(string, tag = "3")]
    pub(crate) stack: String,
    #[prost(string, tag = "4")]
    pub(crate) project: String,
    #[prost(string, tag = "5")]
    pub(crate) parent_urn: String,
    #[prost(bool, tag = "6")]
    pub(crate) no_parent: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct HookRequest {
    #[prost(string, tag = "1")]
    pub(crate) urn: String,
    #[prost(string, tag = "2")]
    pub(crate) id: String,
    #[prost(bytes = "bytes", tag = "5")]
    pub(crate) new_inputs: Bytes,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub(crate) old_inputs: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "7")]
    pub(crate) new_outputs: Option<Bytes>,
    #[prost(message, optional, tag = "9")]
    pub(crate) old_options: Option<OldOptions>,
    #[prost(message, optional, tag = "10")]
    pub(crate) new_options: Option<Options>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct OldOptions {
    #[prost(bool, tag = "10")]
    pub(crate) retain_on_delete: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct HookResponse {
    #[prost(string, tag = "1")]
    pub(crate) error: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct InvokeTransformRequest {
    #[prost(string, tag = "1")]
    pub(crate) token: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub(crate) options: Bytes,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct InvokeOptions {
    #[prost(string, tag = "1")]
    pub(crate) provider: String,
    #[prost(string, tag = "3")]
    pub(crate) version: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct InvokeRequest {
    #[prost(string, tag = "1")]
    pub(crate) token: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) args: Bytes,
    #[prost(bool, tag = "12")]
    pub(crate) accepts_byte_string: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct InvokeResponse {
    #[prost(bytes = "bytes", tag = "1")]
    pub(crate) result: Bytes,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct RegisterRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(string, tag = "2")]
    pub(crate) name: String,
    #[prost(bool, tag = "4")]
    pub(crate) custom: bool,
    #[prost(bytes = "bytes", tag = "5")]
    pub(crate) object: Bytes,
    #[prost(bool, tag = "13")]
    pub(crate) accept_secrets: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct RegisterResponse {
    #[prost(string, tag = "1")]
    pub(crate) urn: String,
    #[prost(string, tag = "2")]
    pub(crate) id: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct LogRequest {
    #[prost(int32, tag = "1")]
    pub(crate) severity: i32,
    #[prost(string, tag = "2")]
    pub(crate) message: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct HandshakeRequest {
    #[prost(string, tag = "1")]
    pub(crate) engine_address: String,
    #[prost(string, optional, tag = "2")]
    pub(crate) root_directory: Option<String>,
    #[prost(string, optional, tag = "3")]
    pub(crate) program_directory: Option<String>,
    #[prost(bool, tag = "4")]
    pub(crate) configure_with_urn: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct ParameterizeRequest {
    #[prost(message, optional, tag = "2")]
    pub(crate) value: Option<Parameter>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Parameter {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(string, tag = "2")]
    pub(crate) version: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub(crate) value: Bytes,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct ConfigureRequest {
    #[prost(btree_map = "string, string", tag = "1")]
    pub(crate) variables: BTreeMap<String, String>,
    #[prost(bytes = "bytes", optional, tag = "2")]
    pub(crate) args: Option<Bytes>,
    #[prost(bool, tag = "3")]
    pub(crate) accept_secrets: bool,
    #[prost(bool, tag = "4")]
    pub(crate) accept_resources: bool,
    #[prost(bool, tag = "5")]
    pub(crate) sends_old_inputs: bool,
    #[prost(bool, tag = "6")]
    pub(crate) sends_old_inputs_to_delete: bool,
    #[prost(string, optional, tag = "7")]
    pub(crate) id: Option<String>,
    #[prost(string, optional, tag = "8")]
    pub(crate) urn: Option<String>,
    #[prost(string, optional, tag = "9")]
    pub(crate) name: Option<String>,
    #[prost(string, optional, tag = "10")]
    pub(crate) type_name: Option<String>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct ConfigureResponse {
    #[prost(bool, tag = "1")]
    pub(crate) accept_secrets: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct CheckRequest {
    #[prost(string, tag = "1")]
    pub(crate) urn: String,
    #[prost(bytes = "bytes", optional, tag = "2")]
    pub(crate) olds: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "3")]
    pub(crate) news: Option<Bytes>,
    #[prost(bytes = "bytes", tag = "5")]
    pub(crate) random_seed: Bytes,
    #[prost(string, tag = "6")]
    pub(crate) name: String,
    #[prost(string, tag = "7")]
    pub(crate) type_name: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct CheckResponse {
    #[prost(bytes = "bytes", optional, tag = "1")]
    pub(crate) inputs: Option<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub(crate) failures: Vec<Bytes>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct DiffRequest {
    #[prost(string, tag = "1")]
    pub(crate) id: String,
    #[prost(string, tag = "2")]
    pub(crate) urn: String,
    #[prost(bytes = "bytes", optional, tag = "3")]
    pub(crate) olds: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "4")]
    pub(crate) news: Option<Bytes>,
    #[prost(string, repeated, tag = "5")]
    pub(crate) ignore_changes: Vec<String>,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub(crate) old_inputs: Option<Bytes>,
    #[prost(string, tag = "7")]
    pub(crate) name: String,
    #[prost(string, tag = "8")]
    pub(crate) type_name: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct DiffResponse {
    #[prost(string, repeated, tag = "1")]
    pub(crate) replaces: Vec<String>,
    #[prost(bool, tag = "3")]
    pub(crate) delete_before_replace: bool,
    #[prost(int32, tag = "4")]
    pub(crate) changes: i32,
    #[prost(string, repeated, tag = "5")]
    pub(crate) diffs: Vec<String>,
    #[prost(btree_map = "string, message", tag = "6")]
    pub(crate) detailed_diff: BTreeMap<String, PropertyDiff>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct PropertyDiff {
    #[prost(int32, tag = "1")]
    pub(crate) kind: i32,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct ReadRequest {
    #[prost(string, tag = "1")]
    pub(crate) id: String,
    #[prost(string, tag = "2")]
    pub(crate) urn: String,
    #[prost(bytes = "bytes", optional, tag = "3")]
    pub(crate) properties: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "4")]
    pub(crate) inputs: Option<Bytes>,
    #[prost(string, tag = "5")]
    pub(crate) name: String,
    #[prost(string, tag = "6")]
    pub(crate) type_name: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct ReadResponse {
    #[prost(string, tag = "1")]
    pub(crate) id: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) properties: Bytes,
    #[prost(bytes = "bytes", optional, tag = "3")]
    pub(crate) inputs: Option<Bytes>,
}
