{{- include "workload" (dict "root" . "name" "web") }}
{{- include "workload" (dict "root" . "name" "worker") }}
