apiVersion: v2
name: defaults
version: 1.0.0
description: Default credentials, beside values that only have such names.
