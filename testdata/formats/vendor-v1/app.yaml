apiVersion: lanyard.dev/v1
kind: Application
name: shop
version: 2.0.0
icon: https://example.com/shop.png
releaseNotes: |
  Orders are now stored by customer.
upgrade: {from: ">=1.0.0", rollback: false}
removedFields:
  debug: Logs are always detailed.
statusInformers: [deployment/worker]
config:
  password: {type: secret, default: {generate: {}}}
checks:
  - {name: login, job: ./job.yaml, timeout: 30s, message: The database refuses this login.}
  - name: facts
    when: has(config.password)
    severity: warning
    require: >-
      versionIn(cluster.version, ">=1.29") && cluster.distribution != "kind" && "pods" in cluster.resources &&
      sum(cluster.nodes.map(n, n.allocatable.memory)) >= quantity("1Gi") &&
      min(cluster.nodes.map(n, n.capacity.cpu)) <= max(cluster.nodes.map(n, n.capacity.cpu)) &&
      cluster.nodes.all(n, n.ready && n.schedulable && size(n.labels) + size(n.taints) >= 0 &&
        n.name + n.os + n.architecture + n.kubeletVersion + n.kernelVersion + n.containerRuntime != "") &&
      cluster.storageClasses.exists(c, c.isDefault && c.allowVolumeExpansion && c.name + c.provisioner != "")
components:
  - {name: web, manifests: {path: ./job.yaml}}
