//! A plugin's process, which ends together with all that it started: a bridge runs the Terraform provider as a child.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// It has no process group of its own, so that the engine still reaches it when it kills the program.
pub(super) struct Running(pub(super) tokio::process::Child);

impl Running {
    pub(super) fn stop(&mut self) {
        let Some(own) = self.0.id() else { return };
        if let Ok(system) = System::new() {
            end_descendants(system, Pid::from_u32(own));
        }
        let _ = self.0.start_kill();
    }
}

fn end_descendants(mut system: System, root: Pid) {
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    let mut parents = vec![root];
    while let Some(parent) = parents.pop() {
        for child in system.processes().values().filter(|process| process.parent() == Some(parent)) {
            parents.push(child.pid());
            child.kill();
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Stdio;
    use std::time::Duration;

    use tokio::io::AsyncReadExt;

    use super::Running;

    #[test]
    fn children_end_with_the_plugin() -> Result<(), Box<dyn std::error::Error>> {
        tokio::runtime::Runtime::new()?.block_on(async {
            let mut command = tokio::process::Command::new("sh");
            let mut plugin = Running(command.args(["-c", "sleep 60 & echo; wait"]).stdout(Stdio::piped()).spawn()?);
            let mut output = plugin.0.stdout.take().ok_or("no pipe")?;
            output.read_u8().await?;
            drop(plugin);
            // The pipe closes only when the child has ended too.
            tokio::time::timeout(Duration::from_secs(20), output.read_to_end(&mut Vec::new())).await??;
            Ok(())
        })
    }
}
