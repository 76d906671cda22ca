apiVersion: v2
name: guarded
version: 1.0.0
description: A credential in files that cannot hold every value, beside one that can.
