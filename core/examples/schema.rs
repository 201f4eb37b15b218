//! Prints the JSON Schema of `report`, `order` or `provider-diff`.

use replaceguard_core::{order::Sequence, provider::ProviderDiff, report::Report};
use schemars::generate::SchemaSettings;

fn main() {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schema = match std::env::args().nth(1).as_deref() {
        Some("order") => generator.into_root_schema_for::<Sequence>(),
        Some("provider-diff") => generator.into_root_schema_for::<ProviderDiff>(),
        _ => generator.into_root_schema_for::<Report>(),
    };
    println!("{:#}", schema.as_value());
}
