apiVersion: lanyard.dev/v1
kind: Stack
installations:
  - extends: ./base.yaml
    namespace: stored-rotation
    config:
      tokens: {first: null, renamed: {value: made-up-token, keptAs: "tokens[first]"}}
      mail: false
  - extends: [./base.yaml]
    name: mirrored
    namespace: stored-mirrored
    dependsOn: [depot]
    images: {registry: mirror.example.com/group, flat: true}
