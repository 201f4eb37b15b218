//! Starts a Node or Go program as the official language hosts do. They are not published as packages.

use std::process::Command;

use prost::Message;
use serde_json::json;
use tonic::Status;

use crate::grpc::{Answer, Plugin};
use crate::messages::{RunRequest, RunResponse};

const ALREADY_REPORTED: i32 = 32;

pub struct Host {
    pub language: String,
    pub engine: String,
}

impl Plugin for Host {
    fn answer(&self, method: &str, request: &[u8]) -> Answer {
        match method {
            "GetPluginInfo" | "GetRequiredPlugins" | "GetRequiredPackages" | "Cancel" => Ok(Vec::new()),
            "Run" => Ok(self.run(&RunRequest::decode(request).unwrap()).encode_to_vec()),
            _ => Err(Status::unimplemented(method)),
        }
    }
}

impl Host {
    fn run(&self, request: &RunRequest) -> RunResponse {
        let (parallel, dry_run) = (request.parallel.to_string(), request.dry_run.to_string());
        let settings = [
            ("monitor", &request.monitor),
            ("engine", &self.engine),
            ("organization", &request.organization),
            ("project", &request.project),
            ("stack", &request.stack),
            ("parallel", &parallel),
            ("dry-run", &dry_run),
        ];
        let mut command = Command::new(if self.language == "go" { "./program" } else { "node" });
        if self.language == "go" {
            command.envs(
                settings.map(|(name, value)| (format!("PULUMI_{}", name.to_uppercase().replace('-', "_")), value)),
            );
        } else {
            let flags = settings.map(|(name, value)| format!("--{name}={value}"));
            command
                .arg("node_modules/@pulumi/pulumi/cmd/run")
                .args(flags)
                .arg(format!("--root-directory={}", request.pwd))
                .arg(&request.program);
        }
        command
            .env("PULUMI_CONFIG", json!(request.config).to_string())
            .env("PULUMI_CONFIG_SECRET_KEYS", json!(request.secret_keys).to_string());
        match command.current_dir(&request.pwd).status().unwrap() {
            status if status.success() => RunResponse::default(),
            status if status.code() == Some(ALREADY_REPORTED) => RunResponse { bail: true, ..Default::default() },
            status => RunResponse { error: format!("Program exited with {status}"), bail: false },
        }
    }
}
