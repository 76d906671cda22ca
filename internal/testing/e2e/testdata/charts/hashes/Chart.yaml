apiVersion: v2
name: hashes
version: 1.0.0
description: A credential that is encoded or hashed.
