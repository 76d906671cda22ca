# One namespace, after base.yaml, the first installation of stack.yaml, a draft, and a rotation whose Job is lost. Every value is made up.
apiVersion: v1
data:
  chunk: H4sIAAAAAAAA/8RWW2/iuBd//3+M85y0wy1A3ijQUf/ttiN2tNJoqConPmE8BDuyHRiE8t1XtpM0UGinFZp9aYNP/Luci50dMK40SVOimeAQwm4OJGP/oFRM8DmEc0gJ3xJJLyiuL9etOXhzWDJObeymsdlGOFmhjVDMhK6XVEZit660kEh9KXS5qQAPFCeZ+iE0hDtQqDXjC2WeV4SlECYkVeiBFkvkdlmiwaQQ7oqi8ECJXMZoI7HgCVtckIzd4ta5URhL1DNM5hDu5rDErdWRbfb1ilwrRnEOhRFU4qRiwcqkLJCjJNq8vGu+YiR+IUpthKQloXVYslWJWpM0R8vo9DznyDcIflZC+IynjKM/aAdJlyYdl27cKofXxCqaMgwpWeDHFJSbK+6g1er0kw494GYOh9Xr9qf9vyfF1el7WaRHJ2mJmR4pu6OMJ0wq/egENfUe9+r9nhOH7Vvsyg72YxIPg64tremXWCJFrhlJFYTfd5AwTE3t9pvHA73NTEIdCVR9Vq/MMDGLLhpWDQSetWCaEULINlB4kCt0TCL6ibF5eYJZKrYr5PpyI+QSpUufJoyjhBDqxTUjEMKaSEai1IBrIheWb/Tl5ul2+u2kBMfugeCzctYghBXhOUmh8Bpaxtb2XyS7pEST0mTFjL8yoZA2ic1bF7lMm8wu+y6BK5L5z0h+ieA3Bt+nKNkaqU9JENBON6gV5zL1h72oF7dbffCgfA9CLXM8sBJtZ0goSigejZ2DIrrJrWsYEcXiUa5/NMtYjfRLI3a3X8WpT/qfsNuKSKO42fPM14+20tK0vbFSPRYeVKfd/0V0wFFF/G6A3SRJAnirXTA67BW7crpR7kb330azydPdw+eb+6d2Z9oZT3qtl6ZpTeJvMKprNAhawaden9Y1Oon3WrUkKk2k3u+8M9rqXfeG7cGwey5bDbx32xpLW+nLt+rcdPtTvMvt1bBzNQympzr3GJtzyfGXvqhb88CNEfGHnYyD7vhqctX5oJPG6P15Jw93k/fLziSumcjV69KPHWnVFf/KxWRvxpeaTtzvjdOMGR72PAzm75sX14dH9u+vD7PR5+lTr9/vD8bXZziLjiD+N6dRJWQwvW5PB63e+aw1EH/L2rEWOvw0e38rvfaBtf/p4wDO30RfH26n9x8R1jB1KmOPxf/+DQAA//9XxLlPEQ0AAA==
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-02498067f20e-0-history-2b9eef09
  namespace: stored-rotation
  resourceVersion: '227'
  uid: d440bdab-48ff-4e33-b1bf-b093a367147c
type: lanyard.dev/history
---
apiVersion: v1
data:
  url-95b5c217: aHR0cHM6Ly9tZXRyaWNzLz9rZXk9bWFkZS11cC1hcGkta2V5
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/recipe: 7c44b94f2cb1fcaa9d998439
    lanyard.dev/shape: 9d8af0392a211232
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: derived
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:url-95b5c217: {}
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
    time: '2027-01-02T14:21:31Z'
  name: depot-configmap-datasource-exposed-stored-rota-derived-da66d346
  namespace: stored-rotation
  resourceVersion: '217'
  uid: 729ea309-89c1-4f01-aa3e-9850e47b4e8a
type: Opaque
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6ImRlcG90LWNvbmZpZ21hcC1kYXRhc291cmNlLWV4cG9zZWQtc3RvcmVkLXJvdGEtZGVyaXZlZC1kYTY2ZDM0NiIsImFubm90YXRpb25zIjp7ImxhbnlhcmQuZGV2L3JlY2lwZSI6IjdjNDRiOTRmMmNiMWZjYWE5ZDk5ODQzOSJ9fSwia2V5cyI6eyJ1cmwtOTViNWMyMTciOlt7InRleHQiOiJodHRwczovL21ldHJpY3MvP2tleT0ifSx7ImZpZWxkIjoiY29uZmlnLmFwaUtleSIsInNlY3JldCI6Im91dHNpZGUiLCJrZXkiOiJwdyIsImVuY29kaW5ncyI6WyJ1cmwiXX1dfSwiZXhwb3NlSW4iOnsiYXBpVmVyc2lvbiI6InYxIiwia2luZCI6IkNvbmZpZ01hcCIsIm5hbWVzcGFjZSI6InN0b3JlZC1yb3RhdGlvbiIsIm5hbWUiOiJkYXRhc291cmNlIn19Cg==
kind: Secret
metadata:
  annotations:
    lanyard.dev/owner: stored-rotation/depot:Secret/stored-rotation/depot-configmap-datasource-exposed-stored-rota-recipe-8e4e2842
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-configmap-datasource-exposed-stored-rota-recipe-8e4e2842
  namespace: stored-rotation
  resourceVersion: '210'
  uid: f63a6299-b3f0-4951-be51-e58bbb66e951
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  chunk: UEsDBBQACAAIAAAAAAAAAAAAAAAAAAAAAAAQAAAAYXBwbGljYXRpb24ueWFtbGSQsW7jMAyGdz0FH8DnJDfcoC24qSgKFB26BEFBW3SsRCIFSbZrBH73Qg6SoZkkkB9/Eh8G+0kxWWENDnnGaGpD42bcqYtlo2EfgrMtZiusGD1pMBQkq/E+tau39Va1wp09aQXg5GS5fADyHEhDg8m2+yH3ay1KXsM0XM/SaKg3Z2nqGb2rgEaKs4a/u3/bvoIhUSwbk4YDhvCFFZSnOS4KAIN9pVnD9bYjURspVyD8UfJJg0ce0BU0ZYl4oic2YMwl25oKLjSvsVkuxOmBegwV2Ew+/ZpeCuzRuke9EXGEXIGhDgeXNXToEt25d0xpkmierph6Yg03fXUhF9WKD8LEORWNf+CmfaJmFeiRbUepnH4NmPuicKJmWZv0HSTRC2s4/F8j3zBsDGZMMsSWjuonAAD//1BLBwj9DGZ2NQEAAPABAABQSwMEFAAIAAgAAAAAAAAAAAAAAAAAAAAAAA4AAABmaWxlcy9qb2IueWFtbGzNMUsEMRAF4P5+xeOwUNBdrp1aGxHttJ7dG9dokomZ7Cos+e8SjpMTL1XmzeMbTu5ZsjmNhIHL+NYvu82Hi3vCvQ4bSzLSBigSkuci7Q8c0/ZGjYVdlGzHBLhB5CCEdx1+M8AFnoQg3xySl27U0BdVb719etqdFCUudDI2bz2Aj3cv11jYz0LYXqxru/7qps7r5GI3m+TWQ630b5nY7EvzHrVu63n96eH2r56yLE5nuzwrXR2onwAAAP//UEsHCLV/ely8AAAAQgEAAFBLAwQUAAgACAAAAAAAAAAAAAAAAAAAAAAAEgAAAGZpbGVzL3dlYi93ZWIueWFtbJySb2vbMBDG3/tTHGHQDRprfSsYXdjCKEnX0nWDUco42zdXWP+Q5GTB6LsPJXXqre5I5nd399zvzqcHrfhGzgujOaC1nq3OskboisNHstJsFOmQKQpYYUAOnUZFHNZUxMxbKnkG4ElSGYzj0CkM5cMSC5KeQ4fW7qQxAwikrMRAqQNgQJSjcoAen77S6IBCk/N9BmAK+132OQChsCYO9AuVlZSXRrGKrAlsTQU/GwhJr/ggTLzHn/t6szyFFcqWOEyqgjP2quvSCj9FnUtTC523nlwSQ4z8WdGi92vjKojxfVVM4viU26vF/PPTnAElmIa0zxXa10l6+mf+LuXu39y9vYcYX4J/ub26mX2aj+J9MA5rykVakI0UGtr8A305u1iOchUKCefD6Lo/BIeTkx1yOp1m/2k54xpyB7tupz7GeE8dR3hv23SQ/bbKAx04u774sZh/Hz0zWrHoH+jva+4P+WGrvUT7/I4p8KZ1JcXssdA6yWHyEIL1nDFFwYnSs/OGNu9eGPw7AAD//1BLBwi9LnAZjAEAADYEAABQSwECFAAUAAgACAAAAAAA/QxmdjUBAADwAQAAEAAAAAAAAAAAAAAAAAAAAAAAYXBwbGljYXRpb24ueWFtbFBLAQIUABQACAAIAAAAAAC1f3pcvAAAAEIBAAAOAAAAAAAAAAAAAAAAAHMBAABmaWxlcy9qb2IueWFtbFBLAQIUABQACAAIAAAAAAC9LnAZjAEAADYEAAASAAAAAAAAAAAAAAAAAGsCAABmaWxlcy93ZWIvd2ViLnlhbWxQSwUGAAAAAAMAAwC6AAAANwQAAAAA
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-ddf227cce2cb-0-history-c280b8a0
  namespace: stored-rotation
  resourceVersion: '203'
  uid: 8e4db881-ae55-4a2d-927a-171a92a7fbc9
type: lanyard.dev/history
---
apiVersion: v1
data:
  LANYARD_LOGIN_23E3CD51: YXBwX2E=
  LANYARD_LOGIN_5F592894: UzgxTU5UYVhNQmx4NzlGTlFDbTREOHZzVzJUck1XZjg=
  LANYARD_STORAGE_57778CF1: bWFkZS11cC1pZA==
  LANYARD_STORAGE_8EF2E815: bWFkZS11cC1rZXk=
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/recipe: 7ca021088725712fd30e1536
    lanyard.dev/shape: a510735ab7b544b6
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: derived
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:LANYARD_LOGIN_23E3CD51: {}
        f:LANYARD_LOGIN_5F592894: {}
        f:LANYARD_STORAGE_57778CF1: {}
        f:LANYARD_STORAGE_8EF2E815: {}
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
    time: '2027-01-02T14:21:31Z'
  name: depot-deployment-web-derived-8616057d
  namespace: stored-rotation
  resourceVersion: '218'
  uid: a72a246a-c73e-480f-84e4-e85ec7c65516
type: Opaque
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6ImRlcG90LWRlcGxveW1lbnQtd2ViLWRlcml2ZWQtODYxNjA1N2QiLCJhbm5vdGF0aW9ucyI6eyJsYW55YXJkLmRldi9yZWNpcGUiOiI3Y2EwMjEwODg3MjU3MTJmZDMwZTE1MzYifX0sImtleXMiOnsiTEFOWUFSRF9MT0dJTl8yM0UzQ0Q1MSI6W3siZmllbGQiOiJjb25maWcubG9naW4iLCJzZWNyZXQiOiJkZXBvdC1sb2dpbi1nZW5lcmF0ZWQtYTcwZTQxYmEiLCJrZXkiOiJ1c2VybmFtZSIsImVuY29kaW5ncyI6WyJ1cmwiXX1dLCJMQU5ZQVJEX0xPR0lOXzVGNTkyODk0IjpbeyJmaWVsZCI6ImNvbmZpZy5sb2dpbiIsInNlY3JldCI6ImRlcG90LWxvZ2luLWdlbmVyYXRlZC1hNzBlNDFiYSIsImtleSI6InBhc3N3b3JkIiwiZW5jb2RpbmdzIjpbInVybCJdfV0sIkxBTllBUkRfU1RPUkFHRV81Nzc3OENGMSI6W3siZmllbGQiOiJjb25maWcuc3RvcmFnZSIsInNlY3JldCI6ImRlcG90LXN0b3JhZ2UtaW5saW5lLTYxMTM3ZjNkIiwia2V5IjoiaWQiLCJlbmNvZGluZ3MiOlsic2FmZSJdfV0sIkxBTllBUkRfU1RPUkFHRV84RUYyRTgxNSI6W3siZmllbGQiOiJjb25maWcuc3RvcmFnZSIsInNlY3JldCI6ImRlcG90LXN0b3JhZ2UtaW5saW5lLTYxMTM3ZjNkIiwia2V5Ijoia2V5IiwiZW5jb2RpbmdzIjpbInNhZmUiXX1dfX0K
kind: Secret
metadata:
  annotations:
    lanyard.dev/owner: stored-rotation/depot:Secret/stored-rotation/depot-deployment-web-derived-8616057d-recipe-3165810f
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-deployment-web-derived-8616057d-recipe-3165810f
  namespace: stored-rotation
  resourceVersion: '211'
  uid: 42d90015-01fc-4a07-b46a-90e08c70a8b0
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  draft.json.gz: H4sIAAAAAAAA/3RQPW+DMBTc+zPeDJUNJBHeOnepqk6NMzzwQawQoLZJVCH+e8VHhlbq5nt39+78RuIqwJFKIgpn1w31eXl7vsGQokQkh1jIWCQfMlOJVKn8pIg8QrBt7UnRqIl7+4pvTWrU5FE6hHdUK7wsc039XVOkqeUrFtwNwVsDTdMUaWq62raroUYLx2FWjQt3ZdtoUsEN2NAbe3/vnNkCQ+dgNsVsmAdc4x82dBe0fiUd5j7m0bQPL34pt2qOlXU+nJbev9dME0V042aAJzVS2bWVrZ+33PUkj39f2SAe+hhtwLJhoiminl2w3JA6/jWfInL4GuADKcoNAwwuIPICZVFmuUC5R1amMhG7wqR7cch3SExucmYhISrO9kbikMpCGJqefgIAAP//ztQKuuABAAA=
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T14:21:32Z'
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: console
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:draft.json.gz: {}
      f:metadata:
        f:labels:
          .: {}
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Update
    time: '2027-01-02T14:21:32Z'
  name: depot-draft-console-e45ed2a1
  namespace: stored-rotation
  resourceVersion: '234'
  uid: 8970eff2-afc0-4229-945f-d32f8e37f16e
type: lanyard.dev/draft
---
apiVersion: v1
data:
  chunk: H4sIAAAAAAAA/8RWX2/aOhR/vx/jPCftKBAgbxTo1NuunbjTlaZRVSY+YV6DHdkODKF89yvbSRoo0IFQ70sbjp3fn/PH8RoYV5okCdFMcAhhPQGSsn9RKib4BMIJJISviKQXFBeXi8YEvAm8ME7t2m3tZbvCyRztCsVU6CqkUhK5uNJCIvWl0MVLOXigOEnVT6EhXINCrRmfKfM8JyyBUMsMPdDiBbmNxkwqszXPcw+UyGSENh4JHrPZBUnZHa6cFYWRRD3GeALhegIvuLIi0uWmWJFpxShOIDdqCpxEzFiRkRlylESbzev6FqPvK1FqKSQtCK29gq3M0oIkGVpGp+c1Qb5B8NMCwmc8YRz97lUQt2jcdLnGlXJ4day8LsOQkhmepqB4ueQOGo1mJ27SLW7mcFgVtz/t/w0prko/bImeThPkIHwLUarCTkSiXtB6JyOmISKJFLlmJFEQ/jDdgokpzmZ3eKBXqcmYo4eykarIGGMTdKth2SHgWXbTbRBCuoTcg0yhYxLTXxiZzUNME7GaI9eXSyFfULr8aMI4SgihCi4YgRAWRDIyTQy4JnJm+fpfb5/vRt/3SnDsHgg+LiYJQpgTnpEEcq+mZWBtfyHpJSWaFCZLZvydCoW0Tmx2XWQyqTO7urgEzknqvyL5BYJfG2ufomQLpD4lQUCbraBSnMnE77Wn7eiq0QEPin3lgG9Yma7GSChKyJ+Mna0iutGsajglikX9TP+sl7Gc2bdG7Nt+uU590vmErcaU1Iqbvg519WgrLc2ZYayUj7kH5Vn2t5hucZQrfivAVhzHAbzXLjjd7hUb2d8o9/2H7/3x8Pn+8fPtw/NVc9QcDNuNt6ZpReIvcVrVqBs0gk/tDq1qtBfvULUkKk2k3uy8M9pq37R7V91e61y2anhH2xpIW+nL9+pcd/tLHOX2ute87gWjfZ27i8255PhbX1StueXGiPhgJ4OgNbgeXjdPdFIbvY938ng/PF52KnHBRKYOS991pG1cJQ58nezX7q2wg/eIza+WQ3j3w3X0yH7p396fJKzmavf47cpXeec5PlV7Ljy1JDHDw14PD/P3/PkqR+Wfb4/j/ufRc7vT6XQHN2c4u3cg/j+ndymkO7q5GnUb7fNZqyH+kbVdLbR5Vz2+kQ5dVD9m5L493o0eThH2ByP3lP/1XwAAAP//G1+QLh0OAAA=
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-e58408fa11b9-0-history-4a9bd838
  namespace: stored-rotation
  resourceVersion: '204'
  uid: 8595016e-981c-4cf7-ad7b-41c4d4b68260
type: lanyard.dev/history
---
apiVersion: v1
data:
  ledger.json: eyJ2ZXJzaW9uIjoxLCJtYWRlIjp7ImRlcG90LWxvZ2luLWdlbmVyYXRlZC1hNzBlNDFiYSI6eyJmaWVsZCI6ImNvbmZpZy5sb2dpbiIsImtleXMiOlsicGFzc3dvcmQiLCJ1c2VybmFtZSJdfX19
  stamp-key: SjNQNFhRQ0lVQTZZVDZWRUhMV0VCUjY3SEdRQUhNUUxBQUxDNUdENUFYQ1pPTlpHTUpHRQ==
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-ledger-c339f0e8
  namespace: stored-rotation
  resourceVersion: '215'
  uid: 1fb5a80b-3899-41ad-96ed-9d061aecd289
type: Opaque
---
apiVersion: v1
data:
  password: UzgxTU5UYVhNQmx4NzlGTlFDbTREOHZzVzJUck1XZjg=
  username: YXBwX2E=
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/field: config.login
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: generated
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
        f:username: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
          f:lanyard.dev/field: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:31Z'
  name: depot-login-generated-a70e41ba
  namespace: stored-rotation
  resourceVersion: '214'
  uid: db8aaf0f-b321-4793-a721-fe79401f1352
type: kubernetes.io/basic-auth
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6ImRlcG90LWxvZ2luLWdlbmVyYXRlZC1hNzBlNDFiYSIsInR5cGUiOiJrdWJlcm5ldGVzLmlvL2Jhc2ljLWF1dGgifSwiZ2VuZXJhdGUiOnsiZmllbGQiOiJjb25maWcubG9naW4iLCJldmVyeSI6IjIxNjBoIiwidmFsdWVzIjp7InBhc3N3b3JkIjp7fSwidXNlcm5hbWUiOnsidHVybnMiOlsiYXBwX2EiLCJhcHBfYiJdfX19fQo=
kind: Secret
metadata:
  annotations:
    lanyard.dev/owner: stored-rotation/depot:Secret/stored-rotation/depot-login-generated-a70e41ba-recipe-c47ede57
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-login-generated-a70e41ba-recipe-c47ede57
  namespace: stored-rotation
  resourceVersion: '212'
  uid: b22d9792-ab27-4389-9122-bb7a92225803
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  next.password: RnRjWFFtSUZxY3ZoeDRQd1V2S0ZWeXkxWVZ5UmNuZHM=
  next.username: YXBwX2I=
  previous.password: UzgxTU5UYVhNQmx4NzlGTlFDbTREOHZzVzJUck1XZjg=
  previous.username: YXBwX2E=
  salt: V0VBSlY3VlFDSlpXWDNCTkNHRlFLRzYzVkQ=
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/drawn-by: admin
    lanyard.dev/field: config.login
    lanyard.dev/started: d9df47b2b3aca96a3772a56a
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: rotation
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:next.password: {}
        f:next.username: {}
        f:previous.password: {}
        f:previous.username: {}
        f:salt: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:helm.sh/resource-policy: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
          f:lanyard.dev/drawn-by: {}
          f:lanyard.dev/field: {}
          f:lanyard.dev/started: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:32Z'
  name: depot-login-rotation-46e4fff6
  namespace: stored-rotation
  resourceVersion: '237'
  uid: 321fe2a3-8ab5-4cb2-9841-c4d968bf5ade
type: Opaque
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6ImRlcG90LWxvZ2luLXJvdGF0aW9uLTQ2ZTRmZmY2In0sImluVXNlIjp7ImZpZWxkIjoiY29uZmlnLmxvZ2luIiwic2VjcmV0IjoiZGVwb3QtbG9naW4tZ2VuZXJhdGVkLWE3MGU0MWJhIiwia2V5cyI6eyJwYXNzd29yZCI6InBhc3N3b3JkIiwidXNlcm5hbWUiOiJ1c2VybmFtZSJ9fX0K
kind: Secret
metadata:
  annotations:
    lanyard.dev/owner: stored-rotation/depot:Secret/stored-rotation/depot-login-rotation-46e4fff6-recipe-2f6504f4
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-login-rotation-46e4fff6-recipe-2f6504f4
  namespace: stored-rotation
  resourceVersion: '209'
  uid: b47e988f-7a33-43ef-a58a-fc434e0a9a38
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  value: bWFkZS11cC1tYWls
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.mailPassword
    lanyard.dev/fingerprints: '{"saltID":"fd4a522c","keys":{"value":"d4a61e564f7c6cb64b5e358aced83941"}}'
    lanyard.dev/owner: stored-rotation/depot:Secret/stored-rotation/depot-mail-password-inline-826f4df3
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: inline
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:value: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/field: {}
          f:lanyard.dev/fingerprints: {}
          f:lanyard.dev/owner: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:31Z'
  name: depot-mail-password-inline-826f4df3
  namespace: stored-rotation
  resourceVersion: '207'
  uid: 5b0a6d7d-6199-4c47-b0a1-d4241f4f4cf1
type: Opaque
---
apiVersion: v1
data:
  state.json.gz: H4sIAAAAAAAA/8SYz49ctw3H7/0zdB4FEkVJ5NyaBEUaoA3QpkHTwAdSpNYDr2cGb2Y3DQz/78WbjfcHEsc2Nm2P856eKH6+JEXOm7CX1346yvCwDafzYXGLy+Es591hHzZh8dvdaXfYn8L2hzdhf/NafQnbvAnn3ev1C0jQY8oxwbcZt5C3Jf8rbIL+FLZh8XFYzJewCYejL3dbbsNufzrL9fX69OY8DpdtTjdjuJtb2AQ5Hq93491q8+PhHDbh1pfT3ZP8WfosreuW8XJ362H7JpxeCtS2rrYJ0MdwGMoNs0PqVBkZZ+ptEpGSpZaIfaYqaFZzlTocebRe123Hy5v9q1PY5rebMA77ubt6YsErYaIpOSs36aWDUk6jOghMBecEWYupgXPWRL0MgDzFEFlS9ycW3m4emMJzmN4crxYxfzbT8VL2V25h+8PPvn/2WnarVD//Oh9e+f70w9wtp/OLXzxefA0mexFe/L/USYBMqfUJyVtN05Ql8SgVhhfRIUgj6Riji5bEIipeZy5Wh0Er9lSdF5uw29/6/nxYfrrE/6vd3sI2fHEx/Bc5hs0H0md9uzouZzkdbpbhT6jf5rAJN7t1S6dWiYrFVitHLDajZh7Rp1N3EsY+LrxfHw9735/DNvzoGjbBdld+Wn+aAveRa2HPlmVKLV2dOWzC3Pm1ncI2MDWDWoxmtdm5FB0JSVewJ/f1SJSgIYsB9yxcWlNQGTrDGqpXy+HmGLZB5Txehs09juWw//qgHw1jjb54fbja7e/fRmyOc872Pj4NB3KyFEsfM6L2GlULRDH0wlRViR7TqH30YUWtDB9abJC2ORI9pqFekyb1KXVwEx1mVkDkgQamgZ0rOFVtua8S1ST2lIYcj6cHGF/68frw0+tVoo/kcafjr3o9q0njprGIzYgVIZJLi209ESfRpP23o6JlyyBWE5VEnAaUiVQmPOZQemeeyTKnzKWS52kEzg8cSldOnQeacdecLE1MmtPvy+GwvLoUtl9PEJ8pZ5zRtUNEGT0qs8Q0m8Dk1hrLb6NAoDaM0Lg4Wu/uk3pr/hgFJFPvTG1m76xSqqN2gAcU1rMQFjR04IxJrbDkNC4ofvb97z4W/2i/7/Lhrpi9lmN8KBbR/308nNzio2+j+bK7dYsmrVnBX2TM/+oci4/d0SM5OhDCe0O4FWnAHLXMFJFrjuo1R6+kqq051/xYpclQSxZVJdDUauplZs72WCXCxkMNsRF2m2XURhXyo8R10D4yEmSo6H3CAINm6bl07D6q44+u91pQyy3Vbr+zFh+w9k6CklulnOb7JEAwTinXmPIcESX1qNgkcvJEoye5uwHuJRhZvRRMOKjOgUo1Nem1f5oEpjPb4Dko4UizWjHtheC5UO4ujivfr92PW5SeHLPeB+TA7uaX0/4qDQUw7gxRFHrEQhw5A0TVLgwAlVJ5TKNIISleRhkZkhYahdwuzcgn0BBhKs7Z+vQBWIW0kOf6+9D44DX637HyDjnMVhNOfC9y7M5EM3YpJWLxGaWSxDmwoCdhKU8vb+fu2AzcOhoSpZLNM3wa8lm4kxZvBYh6bujFZ67+XBhrRxyPcjr9eFgs7vbXu71HgjbRZnkfgqpJmnWLLTNHHNijJsnREDBPnDjmkzIohmNal6qlIZl16om4PelfhiO0xGUgTXZPXV07qT0gYM2UqTTVkbrCKMMbEo7LYHeW3X5t9c/LjT8TyfparvwdjJZz6bP8ohzeN3PUMbH02AgwYiKOSpqisU1iRTScT5oYTANGR+rMiECZYOBIT1rbAliwTh29TnA1YxppCD7AUGlzSEowa6rWvFIXafLsgnQ3/MTLTPSOgPchg9t7M4LU51SesU1IEYExirQcCZGyoWEq9TGBlNeMUJmwVlXMzQtaV/60cAAVytoGOpVSCEtOhQq3sE46i09ffD/89HjU+TQgh5vzaWd+2e++EzutE9rai23DTI1cKbcqTQxshZRscHi72r92OfnD6jf3fz5chuPd/nizogAzUINqTr3DzK1Lr3OsiX9cDrd+wdvIbXRGZkipSCqUPJP3rm0Q5fD27SZc7W5XKm8+Kq23b8KtXN9cVEdp2WvD2Ucb2lCrl0oy3KgwrsX2A2mxfRPu8oAHQK0wLXsaNctkqoWh6rD1kli7aV+nfmtgzCi1d0gNJhYrlBFrGpo144PJ3wzGR07wVGOSQk1ErZU2C7GnKkCCpdULoZNcr8S///7z77/8+qs/f/WPf7Zvvv3u28/hb3/87psvvvrTX8PbP/wnAAD//4SZl+ZBEgAA
  version: MQ==
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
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
    time: '2027-01-02T14:21:31Z'
  name: depot-state-6fff1181
  namespace: stored-rotation
  resourceVersion: '232'
  uid: e307e022-a353-4cdd-9d9d-c7af25da9546
type: lanyard.dev/state
---
apiVersion: v1
data:
  id: bWFkZS11cC1pZA==
  key: bWFkZS11cC1rZXk=
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.storage
    lanyard.dev/fingerprints: '{"saltID":"fd4a522c","keys":{"id":"69c22552fd1e0c51af9853925bcdc245","key":"d62d994a5772062f43d3814450cb1b14"}}'
    lanyard.dev/owner: stored-rotation/depot:Secret/stored-rotation/depot-storage-inline-61137f3d
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: inline
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:id: {}
        f:key: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/field: {}
          f:lanyard.dev/fingerprints: {}
          f:lanyard.dev/owner: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:31Z'
  name: depot-storage-inline-61137f3d
  namespace: stored-rotation
  resourceVersion: '208'
  uid: 687409a7-6824-4089-b8b0-d9df89b44d4f
type: Opaque
---
apiVersion: v1
data:
  value: bWFkZS11cC10b2tlbg==
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.tokens[renamed]
    lanyard.dev/fingerprints: '{"saltID":"fd4a522c","keys":{"value":"9fbd98a386aabd636f389e05a28a4365"}}'
    lanyard.dev/owner: stored-rotation/depot:Secret/stored-rotation/depot-tokens-first-inline-e7cac964
    lanyard.dev/revision: '2'
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: inline
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:value: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/field: {}
          f:lanyard.dev/fingerprints: {}
          f:lanyard.dev/owner: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:31Z'
  name: depot-tokens-first-inline-e7cac964
  namespace: stored-rotation
  resourceVersion: '229'
  uid: 8beffb9f-6f20-4294-aa61-84481d4d4035
type: Opaque
---
apiVersion: v1
data:
  pw: bWFkZS11cC1hcGkta2V5
kind: Secret
metadata:
  creationTimestamp: '2027-01-02T14:21:31Z'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:pw: {}
      f:type: {}
    manager: rotator
    operation: Update
    time: '2027-01-02T14:21:31Z'
  name: outside
  namespace: stored-rotation
  resourceVersion: '201'
  uid: c3fa1163-1611-4646-81e4-b4ccad2d020b
type: Opaque
---
apiVersion: v1
data:
  url: https://metrics/?key=made-up-api-key
kind: ConfigMap
metadata:
  annotations:
    lanyard.dev/exposed: '{"namespace":"stored-rotation","secret":"depot-configmap-datasource-exposed-stored-rota-derived-da66d346","places":[{"key":"url-95b5c217","path":[{"field":"data"},{"field":"url"}]}]}'
    lanyard.dev/owner: stored-rotation/depot:ConfigMap/stored-rotation/datasource
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T14:21:31Z'
  labels:
    lanyard.dev/installation: depot
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:url: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/exposed: {}
          f:lanyard.dev/owner: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:31Z'
  name: datasource
  namespace: stored-rotation
  resourceVersion: '219'
  uid: e865883d-6559-43df-b19c-efe87e8a947c
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    lanyard.dev/owner: stored-rotation/depot:Deployment/stored-rotation/web
    lanyard.dev/restart-on: '[{"secret":"depot-deployment-web-derived-8616057d","key":"LANYARD_LOGIN_23E3CD51","fields":["config.login"]},{"secret":"depot-deployment-web-derived-8616057d","key":"LANYARD_LOGIN_5F592894","fields":["config.login"]},{"secret":"depot-deployment-web-derived-8616057d","key":"LANYARD_STORAGE_57778CF1","fields":["config.storage"]},{"secret":"depot-deployment-web-derived-8616057d","key":"LANYARD_STORAGE_8EF2E815","fields":["config.storage"]},{"secret":"depot-tokens-first-inline-e7cac964","key":"value","fields":["config.tokens[renamed]"]}]'
    lanyard.dev/restart-rules: '{"recipes":{"depot-deployment-web-derived-8616057d":"7ca021088725712fd30e1536"}}'
    lanyard.dev/revision: '2'
    lanyard.dev/stamp: '{"keyID":"e31d9f85","values":{"depot-deployment-web-derived-8616057d/LANYARD_LOGIN_23E3CD51":"e0b3e8a833308a03032102da","depot-deployment-web-derived-8616057d/LANYARD_LOGIN_5F592894":"85d684dba1ab06eddcfe55fa","depot-deployment-web-derived-8616057d/LANYARD_STORAGE_57778CF1":"2239d91bec8ac0bc01b2ddc7","depot-deployment-web-derived-8616057d/LANYARD_STORAGE_8EF2E815":"ac9e46c604536e37fc9da358","depot-tokens-first-inline-e7cac964/value":"2b1cda84c7a88269abdf1054"},"template":"fc4f5949ffeb99ab","recipes":{"depot-deployment-web-derived-8616057d":"7ca021088725712fd30e1536"},"earlier":{"e894aca9863db146":{"depot-deployment-web-derived-8616057d/LANYARD_LOGIN_23E3CD51":"e0b3e8a833308a03032102da","depot-deployment-web-derived-8616057d/LANYARD_LOGIN_5F592894":"85d684dba1ab06eddcfe55fa","depot-deployment-web-derived-8616057d/LANYARD_STORAGE_57778CF1":"2239d91bec8ac0bc01b2ddc7","depot-deployment-web-derived-8616057d/LANYARD_STORAGE_8EF2E815":"ac9e46c604536e37fc9da358","depot-mail-password-inline-826f4df3/value":"82c492018b1d17ab9acc2099","depot-tokens-first-inline-e7cac964/value":"2b1cda84c7a88269abdf1054"}}}'
  creationTimestamp: '2027-01-02T14:21:31Z'
  generation: 4
  labels:
    lanyard.dev/installation: depot
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:lanyard.dev/owner: {}
          f:lanyard.dev/restart-on: {}
          f:lanyard.dev/restart-rules: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
      f:spec:
        f:selector: {}
        f:template:
          f:metadata:
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"web"}:
                .: {}
                f:env:
                  k:{"name":"LANYARD_LOGIN_23E3CD51"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"LANYARD_LOGIN_5F592894"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"LANYARD_STORAGE_57778CF1"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"LANYARD_STORAGE_8EF2E815"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"MAIL"}:
                    .: {}
                    f:name: {}
                    f:value: {}
                  k:{"name":"STORAGE"}:
                    .: {}
                    f:name: {}
                    f:value: {}
                  k:{"name":"TOKEN"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"URL"}:
                    .: {}
                    f:name: {}
                    f:value: {}
                f:image: {}
                f:name: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:31Z'
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:lanyard.dev/stamp: {}
    manager: lanyard-rotation
    operation: Update
    time: '2027-01-02T14:21:31Z'
  name: web
  namespace: stored-rotation
  resourceVersion: '231'
  uid: f5da696b-3adf-4542-8ea6-62e8590ab0b7
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - env:
        - name: LANYARD_LOGIN_23E3CD51
          valueFrom:
            secretKeyRef:
              key: LANYARD_LOGIN_23E3CD51
              name: depot-deployment-web-derived-8616057d
        - name: LANYARD_LOGIN_5F592894
          valueFrom:
            secretKeyRef:
              key: LANYARD_LOGIN_5F592894
              name: depot-deployment-web-derived-8616057d
        - name: LANYARD_STORAGE_57778CF1
          valueFrom:
            secretKeyRef:
              key: LANYARD_STORAGE_57778CF1
              name: depot-deployment-web-derived-8616057d
        - name: LANYARD_STORAGE_8EF2E815
          valueFrom:
            secretKeyRef:
              key: LANYARD_STORAGE_8EF2E815
              name: depot-deployment-web-derived-8616057d
        - name: URL
          value: db://$(LANYARD_LOGIN_23E3CD51):$(LANYARD_LOGIN_5F592894)@db
        - name: TOKEN
          valueFrom:
            secretKeyRef:
              key: value
              name: depot-tokens-first-inline-e7cac964
        - name: STORAGE
          value: $(LANYARD_STORAGE_57778CF1)/$(LANYARD_STORAGE_8EF2E815)
        - name: MAIL
        image: example.com/depot/web:1
        imagePullPolicy: IfNotPresent
        name: web
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    lanyard.dev/owner: stored-rotation/depot:Deployment/stored-rotation/worker
    lanyard.dev/restart-rules: '{"keys":[{"secret":"outside","key":"pw","fields":["config.apiKey"],"hold":"manual"}]}'
    lanyard.dev/revision: '1'
    lanyard.dev/stamp: '{"keyID":"e31d9f85","values":{"outside/pw":"2db7ee537ce1c1bcc3da9991"},"template":"b235e692071ac2c8"}'
  creationTimestamp: '2027-01-02T14:21:31Z'
  generation: 2
  labels:
    lanyard.dev/installation: depot
  managedFields:
  - apiVersion: apps/v1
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
        f:selector: {}
        f:template:
          f:metadata:
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"worker"}:
                .: {}
                f:env:
                  k:{"name":"API_KEY"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                f:image: {}
                f:name: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:31Z'
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:lanyard.dev/stamp: {}
    manager: lanyard-rotation
    operation: Update
    time: '2027-01-02T14:21:31Z'
  name: worker
  namespace: stored-rotation
  resourceVersion: '223'
  uid: eef0114f-eb72-4ac7-b99a-0f6a2f96669a
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: worker
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: worker
    spec:
      containers:
      - env:
        - name: API_KEY
          valueFrom:
            secretKeyRef:
              key: pw
              name: outside
        image: example.com/depot/worker:1
        imagePullPolicy: IfNotPresent
        name: worker
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    lanyard.dev/field: config.login
    lanyard.dev/owner: stored-rotation/depot:CronJob/stored-rotation/depot-login-rotation-46e4fff6
    lanyard.dev/revision: '1'
  creationTimestamp: '2027-01-02T14:21:31Z'
  generation: 1
  labels:
    lanyard.dev/installation: depot
    lanyard.dev/role: rotation
  managedFields:
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:lanyard.dev/field: {}
          f:lanyard.dev/owner: {}
          f:lanyard.dev/revision: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:spec:
        f:jobTemplate:
          f:spec:
            f:activeDeadlineSeconds: {}
            f:backoffLimit: {}
            f:template:
              f:spec:
                f:containers:
                  k:{"name":"job"}:
                    .: {}
                    f:env:
                      k:{"name":"LANYARD_LOGIN_5B93B96E"}:
                        .: {}
                        f:name: {}
                        f:valueFrom:
                          f:secretKeyRef: {}
                      k:{"name":"LANYARD_LOGIN_C64CBDB3"}:
                        .: {}
                        f:name: {}
                        f:valueFrom:
                          f:secretKeyRef: {}
                      k:{"name":"NEW"}:
                        .: {}
                        f:name: {}
                        f:value: {}
                      k:{"name":"OLD"}:
                        .: {}
                        f:name: {}
                        f:valueFrom:
                          f:secretKeyRef: {}
                    f:image: {}
                    f:name: {}
                f:restartPolicy: {}
        f:schedule: {}
        f:suspend: {}
    manager: lanyard
    operation: Apply
    time: '2027-01-02T14:21:31Z'
  name: depot-login-rotation-46e4fff6
  namespace: stored-rotation
  resourceVersion: '213'
  uid: 64c490d0-37cf-4b75-bb32-ad4e3985bb88
spec:
  concurrencyPolicy: Allow
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata: {}
    spec:
      activeDeadlineSeconds: 600
      backoffLimit: 2
      template:
        metadata: {}
        spec:
          containers:
          - env:
            - name: LANYARD_LOGIN_5B93B96E
              valueFrom:
                secretKeyRef:
                  key: next.username
                  name: depot-login-rotation-46e4fff6
            - name: LANYARD_LOGIN_C64CBDB3
              valueFrom:
                secretKeyRef:
                  key: next.password
                  name: depot-login-rotation-46e4fff6
            - name: NEW
              value: $(LANYARD_LOGIN_5B93B96E):$(LANYARD_LOGIN_C64CBDB3)
            - name: OLD
              valueFrom:
                secretKeyRef:
                  key: previous.password
                  name: depot-login-rotation-46e4fff6
            image: example.com/tools/sql:1
            imagePullPolicy: IfNotPresent
            name: job
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Never
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  schedule: '@yearly'
  successfulJobsHistoryLimit: 3
  suspend: true
status: {}
