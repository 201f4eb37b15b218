//! A Pulumi plugin for tests. It shares no code with the guard, so that a mistake cannot cancel itself out.
//!
//! Linked as `resource-NAME-vVERSION/pulumi-resource-NAME`, it is a provider whose objects are files under
//! `$TEST_CLOUD`. Linked as `pulumi-language-nodejs` or `pulumi-language-go`, it is a language host.

mod cloud;
mod grpc;
mod host;
mod messages;
mod provider;
mod quirks;
mod values;

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let path = std::path::Path::new(&arguments[0]);
    let name = path.file_name().unwrap().to_string_lossy();
    if let Some(language) = name.strip_prefix("pulumi-language-") {
        grpc::serve(host::Host { language: language.into(), engine: arguments.last().unwrap().clone() });
    } else {
        let folder = path.parent().unwrap().to_string_lossy();
        grpc::serve(provider::Provider::new(
            name.trim_start_matches("pulumi-resource-"),
            folder.rsplit("-v").next().unwrap(),
        ));
    }
}
