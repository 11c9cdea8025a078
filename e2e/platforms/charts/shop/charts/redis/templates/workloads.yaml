{{- include "workload" (dict "root" . "name" "redis") }}
