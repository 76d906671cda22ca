{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {patched: by-file}}
