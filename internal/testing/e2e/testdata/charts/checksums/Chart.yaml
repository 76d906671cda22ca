apiVersion: v2
name: checksums
version: 1.0.0
description: Annotations that restart pods when a Secret changes.
