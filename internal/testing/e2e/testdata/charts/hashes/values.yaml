viaTpl: '{{ htpasswd "app" .Values.password }}'
