current-context: a
clusters:
- {name: a, cluster: {server: "https://u:p@A:443/"}}
contexts:
- {name: a, context: {cluster: a, namespace: n}}
