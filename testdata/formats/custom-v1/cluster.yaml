# Two namespaces, after an apply of install.yaml. Every value is made up.
apiVersion: v1
data:
  .dockerconfigjson: eyJhdXRocyI6eyJtaXJyb3IuZXhhbXBsZS5jb20iOnsidXNlcm5hbWUiOiJwdWxsZXIiLCJwYXNzd29yZCI6Im1hZGUtdXAtbG9naW4iLCJhdXRoIjoiY0hWc2JHVnlPbTFoWkdVdGRYQXRiRzluYVc0PSJ9fX0=
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T17:19:48Z'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:.dockerconfigjson: {}
      f:type: {}
    manager: kubectl-create
    operation: Update
    time: '2027-01-02T17:19:48Z'
  name: mirror
  namespace: stored-custom
  resourceVersion: '228'
  uid: 6e7b7d65-78a8-4794-9972-4d1d052acd2d
type: kubernetes.io/dockerconfigjson
---
apiVersion: v1
data:
  pw: bWFkZS11cC1wYXNzd29yZA==
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T17:19:48Z'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:pw: {}
      f:type: {}
    manager: kubectl-create
    operation: Update
    time: '2027-01-02T17:19:48Z'
  name: outside
  namespace: stored-custom
  resourceVersion: '227'
  uid: 869924ed-09fc-40cd-b8a7-b39c40a2458e
type: Opaque
---
apiVersion: v1
data:
  chunk: UEsDBBQACAAIAAAAAAAAAAAAAAAAAAAAAAAQAAAAYXBwbGljYXRpb24ueWFtbDTMQW6EMAyF4b1P8S7QAFvveonurcS0UYkTxREjhLj7iBnN+n3vl5Z/tHuuxtjEDukpJN2nfaH/bInx3dqWo4xcjUyKMm5D++e0hDnMFKut+ZcJaOL+qD0xznE0ZbjGruOiWEurpjb8Zl94x2IXUwKAIpZX9eGMs8n4Y4TptYZDynbRMwAA//9QSwcIESQZ7YgAAACqAAAAUEsDBBQACAAIAAAAAAAAAAAAAAAAAAAAAAAQAAAAZmlsZXMvY3JhbmUueWFtbEyOMUsEQQyF+/kVj8NST65NJ9grHniFWMSduAzuZIdJXItl/rusOrKpwsv7+MIlPUu1NCvBfK4Sjy7mt8spfCSNhEuKo3jI4hzZmbAqZyEMlVVasCIDBcAll4ldth3YtSd+k8kIK5fSqfZT6ug2w6zOSaVaT4Ab/JoyJ/0PgZR57H467Q6iC+Hl773Hu/P58vB0f42Fp08hHK7WddO8p/FY2OxrrhGtHdpr+A4AAP//UEsHCL4o+9qwAAAABAEAAFBLAQIUABQACAAIAAAAAAARJBntiAAAAKoAAAAQAAAAAAAAAAAAAAAAAAAAAABhcHBsaWNhdGlvbi55YW1sUEsBAhQAFAAIAAgAAAAAAL4o+9qwAAAABAEAABAAAAAAAAAAAAAAAAAAxgAAAGZpbGVzL2NyYW5lLnlhbWxQSwUGAAAAAAIAAgB8AAAAtAEAAAAA
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T17:19:48Z'
  labels:
    lanyard.dev/installation: yard
    lanyard.dev/role: history
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:chunk: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  name: yard-59db18f31f8f-0-history-9efb9826
  namespace: stored-custom
  resourceVersion: '230'
  uid: ab8e2a3c-0a26-4d51-9ac5-e78ce93d48ed
type: lanyard.dev/history
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6InlhcmQtY3VzdG9tLXdvcmtsb2Fkcy1yb3RhdGlvbi01MTRmOTIzMiJ9LCJ3b3JrbG9hZHMiOlt7ImFwaVZlcnNpb24iOiJzdG9yZWQudGVzdC92MSIsImtpbmQiOiJXaWRnZXQiLCJuYW1lIjoiY3JhbmUiLCJzZWNyZXRzIjpbIm91dHNpZGUiXX1dfQo=
kind: Secret
metadata:
  annotations:
    lanyard.dev/owner: stored-custom/yard:Secret/stored-custom/yard-custom-workloads-rotation-514f9232-recipe-46b2f54f
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T17:19:48Z'
  labels:
    lanyard.dev/installation: yard
    lanyard.dev/role: recipe
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:recipe.json: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/owner: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  name: yard-custom-workloads-rotation-514f9232-recipe-46b2f54f
  namespace: stored-custom
  resourceVersion: '234'
  uid: 079837d3-241d-4532-a664-5f03df651758
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  chunk: H4sIAAAAAAAA/3SSsW4bMRBE+3zG1LSNtOwCpEkVQwriwlSx4q0U2ndcgsuTcDjw3wPyYiERkI6Y2Z03C3BFiFpoHKkEibBYHSiFn5w1SHSwDiPFhfLwOPDl6fLZwTi8hzh079tfy92JNHF32spN0UR+k7VI5uHBz1pk6n6Y6MzqYFeHNI/jnn3m0oenkLNkh2ocvKTl+WbrD3Gwr3d5D29yVIdDhYFGSvpLCuwKlTl71vb0Ek/h/JhI9Sp52A7Wnrnj09binZeOT9d/T5K5aBjYoVbUauAzDxxLoFFhX1ecAo8t8Z5hUJbEsH84rVwvdFN2fGri5toPDkxr0lvDIl1RDWbljSXHN/Zt+CUMZy5PPlNsG15ioRA5w2KiEGFwCQSLC+VAx7HNFMrnDnr+st+/fN99/S984xpI3En5+CGZtVAuqId6qJ9+BwAA//+b0nHQQQIAAA==
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T17:19:48Z'
  labels:
    lanyard.dev/installation: yard
    lanyard.dev/role: history
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:chunk: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  name: yard-ecd227276d32-0-history-1a8c7b8d
  namespace: stored-custom
  resourceVersion: '231'
  uid: a29ea0f8-ab22-49f7-a1fc-feb6beb118f2
type: lanyard.dev/history
---
apiVersion: v1
data:
  ledger.json: eyJ2ZXJzaW9uIjoxfQ==
  stamp-key: R0tWREJCNTNOSlVDSFZKQ09GR1kySU9MVjdPT1VLQ05WUjdNRVZUQk9UMlZUMjQzREdCUQ==
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  creationTimestamp: '2027-01-02T17:19:48Z'
  labels:
    lanyard.dev/installation: yard
    lanyard.dev/role: ledger
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:ledger.json: {}
        f:stamp-key: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  name: yard-ledger-b69dcb57
  namespace: stored-custom
  resourceVersion: '240'
  uid: dcb079f8-481e-4eca-b058-e2b332f62c36
type: Opaque
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6InlhcmQtcHVsbC1jb3B5LXN0b3JlZC1jdXN0b20tam9icy1taXJyb3ItZGVyaXZlZC04Y2IyMGQ2ZCIsImFubm90YXRpb25zIjp7ImxhbnlhcmQuZGV2L3JlY2lwZSI6IjQ2YjI4NmViZWE3NWFlZjE3NzgxZDExYyJ9fSwia2V5cyI6eyIuZG9ja2VyY29uZmlnanNvbiI6W3siZmllbGQiOiJpbWFnZXMucHVsbFNlY3JldCIsInNlY3JldCI6Im1pcnJvciIsImtleSI6Ii5kb2NrZXJjb25maWdqc29uIn1dfSwiZXhwb3NlSW4iOnsiYXBpVmVyc2lvbiI6InYxIiwia2luZCI6IlNlY3JldCIsIm5hbWVzcGFjZSI6InN0b3JlZC1jdXN0b20tam9icyIsIm5hbWUiOiJtaXJyb3IifX0K
kind: Secret
metadata:
  annotations:
    lanyard.dev/owner: stored-custom/yard:Secret/stored-custom/yard-pull-copy-stored-custom-jobs-mirror-derive-recipe-e7761d58
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T17:19:48Z'
  labels:
    lanyard.dev/installation: yard
    lanyard.dev/role: recipe
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:recipe.json: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/owner: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  name: yard-pull-copy-stored-custom-jobs-mirror-derive-recipe-e7761d58
  namespace: stored-custom
  resourceVersion: '233'
  uid: 26864dca-04f2-4abf-8c68-7f7b2179adde
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  .dockerconfigjson: eyJhdXRocyI6eyJtaXJyb3IuZXhhbXBsZS5jb20iOnsidXNlcm5hbWUiOiJwdWxsZXIiLCJwYXNzd29yZCI6Im1hZGUtdXAtbG9naW4iLCJhdXRoIjoiY0hWc2JHVnlPbTFoWkdVdGRYQXRiRzluYVc0PSJ9fX0=
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/recipe: 46b286ebea75aef17781d11c
    lanyard.dev/shape: 2edc2d9429f48084
  creationTimestamp: '2027-01-02T17:19:48Z'
  labels:
    lanyard.dev/installation: yard
    lanyard.dev/role: derived
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:.dockerconfigjson: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
          f:lanyard.dev/recipe: {}
          f:lanyard.dev/shape: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  name: yard-pull-copy-stored-custom-jobs-mirror-derived-8cb20d6d
  namespace: stored-custom
  resourceVersion: '236'
  uid: eb7972d4-a2b7-4a53-8b97-fcb593265ee9
type: Opaque
---
apiVersion: v1
data:
  state.json.gz: H4sIAAAAAAAA/7zVz47cNg8A8Pv3GDpbgUT9o3z7kjaHoAi2aIEALXqQSGrjZsYe2J4pFot598KT3c1s0RTNHnqlCVH80aDu1Vj2shwKierVsk6zsKbjsk571alZTsMyTOOi+l/v1XjcV5lVbzu1DvstHwwkbaw28LNNvc29x19Up+qd6lXh/TCqTk0Hmcs6TKPq1TAua9nttuhxpelyxnIkEmFh1alyOOwGesy+K/MWPMm8fA7YV+aV2dJm+jicRPX3avlYIETVq5C5WmzONmwuJ2cTs+EK7I0Q+pRTyLnFwoYcFXDeVy/WM9oQvQRUnaKPx/HTonp77hRNYxtun1UQYoAEKbKD0rL4XKtlNqmEnDA5FCIu5CWTj5AtOyeMVkpxNYbyvML5t04N40nGdZrvLrqfhpFVr34SmmVV3T/OZfv2APQQ1H9M86fdVHjR87ReBHWwvmVwoGeh4SDaxwot+PbM9GRVp47DVtqkjC6x0+Atax8c6BKj16EZxy0Gmy5MPNzKsqpeJWnJ5lQJYmrNMCZBX2CbUBtkx4vqFfqYqbL3EX3i5ihEDGCL6tQisl0AEwTmGl1taDCxrWCIklXn7uUoh+Nup2k63OlnWfr3qS56P8zzNGuWeTjJI46kFC1fGvxbHIgYPVPRxjfQvtSmkSLq1FIFm3JhlmscMKFEqOKLQK7RUOFSQfDbcIRcDb65FoQae1sRxVjD/xEOa6QKhiP/leWb6l9O/nKJzyW+Bp0bVnTF6orNau8kaASTdBTOmKECGbqGFseIzbZYMmHBSBEhRuOvoR17G8jFUryJiLZkDhic/wIdDLNxkYINJUPCmkMjcuHS6O08HQ9PTb1at8LdY/sfBr79t/w0l1G+1nhrjbM01Ogqas/sdTEJtXAxUiEi1C2Zpv1hGmVcr857wvCYgnMul1Qy2pRDDZFscNcYzWSwsRXMGFMMztcEHh1cYWAGWxuZWh0ECpyyyRFZbVtrliazjCTLS9fWw/xf+AtPx3UZWC53ebJYtk39WaNXpgWJPmesGKMxJWMCYtlmqWbZSVnkOv/+6Zm7PG3DeDhulE4qJwrgxSNxDEwAKdHGdJink1xGFsVnkspAMfjqQiI0DgG5RQhU1PncqaXsLqN5/fbd9zfv0vvXb9J3N2/fxx/hh/Tm5ub/H9T5f38GAAD//0foIp6HBwAA
  version: MQ==
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T17:19:48Z'
  labels:
    lanyard.dev/installation: yard
    lanyard.dev/role: state
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:state.json.gz: {}
        f:version: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  name: yard-state-735d8b2c
  namespace: stored-custom
  resourceVersion: '242'
  uid: 66af7d1f-859f-4f3c-8852-6b4c3efa9329
type: lanyard.dev/state
---
apiVersion: stored.test/v1
kind: Widget
metadata:
  annotations:
    lanyard.dev/owner: stored-custom/yard:Widget/stored-custom/crane
    lanyard.dev/restart-rules: '{"keys":[{"secret":"outside","key":"pw","fields":["config.password"]}]}'
    lanyard.dev/revision: '1'
    lanyard.dev/stamp: '{"keyID":"4c3947df","values":{"outside/pw":"bb268c0c3543cdf1247cd794"},"template":"f54bfb4b97b1d2a4"}'
  creationTimestamp: '2027-01-02T17:19:48Z'
  generation: 1
  labels:
    lanyard.dev/installation: yard
  managedFields:
  - apiVersion: stored.test/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:lanyard.dev/owner: {}
          f:lanyard.dev/restart-rules: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
      f:spec:
        .: {}
        f:template:
          .: {}
          f:metadata:
            .: {}
            f:labels:
              .: {}
              f:app: {}
          f:spec:
            .: {}
            f:containers: {}
            f:imagePullSecrets: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  - apiVersion: stored.test/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:lanyard.dev/stamp: {}
    manager: lanyard-rotation
    operation: Update
    time: '2027-01-02T17:19:48Z'
  name: crane
  namespace: stored-custom
  resourceVersion: '241'
  uid: fffd9ef8-83b8-4dd4-a078-eda0eb2682b1
spec:
  template:
    metadata:
      labels:
        app: crane
    spec:
      containers:
      - env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              key: pw
              name: outside
        image: crane:1
        name: main
      imagePullSecrets:
      - name: mirror
---
apiVersion: v1
data:
  .dockerconfigjson: eyJhdXRocyI6eyJtaXJyb3IuZXhhbXBsZS5jb20iOnsidXNlcm5hbWUiOiJwdWxsZXIiLCJwYXNzd29yZCI6Im1hZGUtdXAtbG9naW4iLCJhdXRoIjoiY0hWc2JHVnlPbTFoWkdVdGRYQXRiRzluYVc0PSJ9fX0=
kind: Secret
metadata:
  annotations:
    lanyard.dev/exposed: '{"namespace":"stored-custom","secret":"yard-pull-copy-stored-custom-jobs-mirror-derived-8cb20d6d","places":[{"key":".dockerconfigjson","path":[{"field":"data"},{"field":".dockerconfigjson"}],"base64":true}]}'
    lanyard.dev/owner: stored-custom/yard:Secret/stored-custom-jobs/mirror
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T17:19:48Z'
  labels:
    lanyard.dev/installation: yard
    lanyard.dev/role: pull-copy
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:.dockerconfigjson: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/exposed: {}
          f:lanyard.dev/owner: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T17:19:48Z'
  name: mirror
  namespace: stored-custom-jobs
  resourceVersion: '238'
  uid: 9f8b83a1-b8f1-43e5-8207-6ed9892b2c0c
type: kubernetes.io/dockerconfigjson
