# The same gate in jq, for all three kinds of input.
(
  (.resource_changes[]? | select(.change.actions | length == 2) | [.address, .type]),
  (.steps[]? | select(.op == "replace") | [.urn, .oldState.type]),
  (.resourcePreEvent.metadata | select(.op == "replace") | [.urn, .type])
)
| select(.[1] | IN("aws_ebs_volume", "aws_db_instance", "aws:ebs/volume:Volume", "aws:rds/instance:Instance"))
| .[0]
