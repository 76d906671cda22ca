{apiVersion: v2, name: whole, version: 1.0.0}
