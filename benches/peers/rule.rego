# The same gate for conftest.
package main

deny contains change.address if {
	some change in input.resource_changes
	change.type in {"aws_ebs_volume", "aws_db_instance"}
	count(change.change.actions) == 2
}

deny contains step.urn if {
	some step in input.steps
	step.op == "replace"
	step.oldState.type in {"aws:ebs/volume:Volume", "aws:rds/instance:Instance"}
}
