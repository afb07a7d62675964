groups:
  - name: accelscope
    rules:
      - alert: AccelscopeDown
        expr: up{job="accelscope"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
      - alert: AcceleratorBackendDown
        expr: accelscope_backend_up == 0 and accelscope_backend_present == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.backend }} driver on {{ $labels.instance }} does not work"
      - alert: AcceleratorSick
        expr: accelscope_device_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} does not answer"
      - alert: AcceleratorMissing
        expr: >
          count by (instance) (accelscope_device_up offset 1h unless accelscope_device_up)
          and on (instance) up{job="accelscope"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has lost a device in the last hour"
      - alert: AcceleratorMemoryFull
        expr: accelscope_device_memory_free_bytes / accelscope_device_memory_total_bytes < 0.02
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has under 2% of its memory free"
      - alert: AcceleratorHot
        expr: accelscope_device_temperature_celsius > 90
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is above 90 °C"
      - alert: AcceleratorFailing
        expr: >
          (accelscope_device_health == 2)
          * on (instance, device) group_left (uuid, pci) accelscope_device_info
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.device }} on {{ $labels.instance }} is failing: {{ $labels.uuid }} at {{ $labels.pci }}
      - alert: AcceleratorWarning
        expr: accelscope_device_health == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has a warning; run accelscope health there"
      - alert: AcceleratorUncorrectedErrors
        expr: increase(accelscope_device_ecc_uncorrected_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has new uncorrected ECC errors"
      - alert: AcceleratorNeedsReset
        expr: accelscope_device_memory_repair_pending == 1 or accelscope_device_needs_recovery == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} needs a reset"
      - alert: AcceleratorEvent
        expr: time() - accelscope_device_event_timestamp_seconds < 900
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} logged {{ $labels.kind }} {{ $labels.code }}"
      - alert: AcceleratorThrottled
        expr: accelscope_device_throttle_reason{reason=~".*thermal|hardware slowdown|power brake"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is throttled: {{ $labels.reason }}"
      - alert: AcceleratorLinkErrors
        expr: >
          rate(accelscope_device_pcie_replays_total[10m]) > 1
          or rate(accelscope_device_fabric_errors_total[10m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has errors on its links"
      # With serve --with-users, there is one for each owner. Without, one for the device.
      - alert: AcceleratorHeldIdle
        expr: >
          (accelscope_owner_processes and on (instance, device) accelscope_device_held_idle == 1)
          or on (instance, device) accelscope_device_held_idle == 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.device }} on {{ $labels.instance }} is held but idle
            {{- with $labels.user }}, by {{ . }}{{ end }}
            {{- with $labels.slurm_job }}, in job {{ . }}{{ end }}
            {{- with $labels.pod }}, in pod {{ $labels.namespace }}/{{ . }}{{ end }}
