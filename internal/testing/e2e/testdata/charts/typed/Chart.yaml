apiVersion: v2
name: typed
version: 1.0.0
description: Secrets whose type requires their keys.
