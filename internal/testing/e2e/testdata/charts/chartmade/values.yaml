# Each of these adds a place, as an upgrade might.
copy: false
peer: false
outside: false
