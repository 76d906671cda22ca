apiVersion: v2
name: byname
version: 1.0.0
description: Secrets that an application reads from the API server.
