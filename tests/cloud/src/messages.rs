//! The fields of Pulumi's provider and language protocols that the tests need.

use prost_types::Struct;

#[derive(Clone, PartialEq, prost::Message)]
pub struct Text {
    #[prost(string, tag = "1")]
    pub text: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ConfigureRequest {
    #[prost(message, optional, tag = "2")]
    pub args: Option<Struct>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ConfigureResponse {
    #[prost(bool, tag = "1")]
    pub accept_secrets: bool,
    #[prost(bool, tag = "2")]
    pub supports_preview: bool,
    #[prost(bool, tag = "5")]
    pub supports_autonaming: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct CheckRequest {
    #[prost(string, tag = "1")]
    pub urn: String,
    #[prost(message, optional, tag = "2")]
    pub olds: Option<Struct>,
    #[prost(message, optional, tag = "3")]
    pub news: Option<Struct>,
    #[prost(bytes, tag = "5")]
    pub random_seed: Vec<u8>,
    #[prost(message, optional, tag = "8")]
    pub proposed_name: Option<Text>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Properties {
    #[prost(message, optional, tag = "1")]
    pub properties: Option<Struct>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct DiffRequest {
    #[prost(string, tag = "2")]
    pub urn: String,
    #[prost(message, optional, tag = "3")]
    pub olds: Option<Struct>,
    #[prost(message, optional, tag = "4")]
    pub news: Option<Struct>,
    #[prost(string, repeated, tag = "5")]
    pub ignore_changes: Vec<String>,
    #[prost(message, optional, tag = "6")]
    pub old_inputs: Option<Struct>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct DiffResponse {
    #[prost(string, repeated, tag = "1")]
    pub replaces: Vec<String>,
    #[prost(bool, tag = "3")]
    pub delete_before_replace: bool,
    #[prost(int32, tag = "4")]
    pub changes: i32,
    #[prost(string, repeated, tag = "5")]
    pub diffs: Vec<String>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct CreateRequest {
    #[prost(string, tag = "1")]
    pub urn: String,
    #[prost(message, optional, tag = "2")]
    pub properties: Option<Struct>,
    #[prost(bool, tag = "4")]
    pub preview: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ObjectResponse {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(message, optional, tag = "2")]
    pub properties: Option<Struct>,
    #[prost(message, optional, tag = "3")]
    pub inputs: Option<Struct>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ObjectRequest {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, tag = "2")]
    pub urn: String,
    #[prost(message, optional, tag = "3")]
    pub properties: Option<Struct>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ReadRequest {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, tag = "2")]
    pub urn: String,
    #[prost(message, optional, tag = "4")]
    pub inputs: Option<Struct>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct UpdateRequest {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, tag = "2")]
    pub urn: String,
    #[prost(message, optional, tag = "3")]
    pub olds: Option<Struct>,
    #[prost(message, optional, tag = "4")]
    pub news: Option<Struct>,
    #[prost(bool, tag = "7")]
    pub preview: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ConstructRequest {
    #[prost(string, tag = "6")]
    pub monitor: String,
    #[prost(string, tag = "7")]
    pub type_name: String,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(string, tag = "9")]
    pub parent: String,
    #[prost(message, optional, tag = "10")]
    pub inputs: Option<Struct>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct RegisterRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(string, tag = "3")]
    pub parent: String,
    #[prost(bool, tag = "4")]
    pub custom: bool,
    #[prost(message, optional, tag = "5")]
    pub object: Option<Struct>,
    #[prost(string, tag = "11")]
    pub version: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct RunRequest {
    #[prost(string, tag = "1")]
    pub project: String,
    #[prost(string, tag = "2")]
    pub stack: String,
    #[prost(string, tag = "3")]
    pub pwd: String,
    #[prost(string, tag = "4")]
    pub program: String,
    #[prost(map = "string, string", tag = "6")]
    pub config: std::collections::HashMap<String, String>,
    #[prost(bool, tag = "7")]
    pub dry_run: bool,
    #[prost(int32, tag = "8")]
    pub parallel: i32,
    #[prost(string, tag = "9")]
    pub monitor: String,
    #[prost(string, repeated, tag = "11")]
    pub secret_keys: Vec<String>,
    #[prost(string, tag = "12")]
    pub organization: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct RunResponse {
    #[prost(string, tag = "1")]
    pub error: String,
    #[prost(bool, tag = "2")]
    pub bail: bool,
}
