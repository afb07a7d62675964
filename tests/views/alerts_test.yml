# For `promtool test rules`.
rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="accelscope",instance="a"}', values: 1x80}
      - {series: 'accelscope_backend_up{instance="a",backend="amd"}', values: 0x80}
      - {series: 'accelscope_backend_present{instance="a",backend="amd"}', values: 0x80}
      - {series: 'accelscope_backend_up{instance="a",backend="nvidia"}', values: 0x80}
      - {series: 'accelscope_backend_present{instance="a",backend="nvidia"}', values: 1x80}
      - {series: 'accelscope_device_up{instance="a",device="intel:0"}', values: 1x50}
      - {series: 'accelscope_device_up{instance="a",device="intel:1"}', values: 0x80}
    alert_rule_test:
      - eval_time: 10m
        alertname: AcceleratorBackendDown
        exp_alerts:
          - exp_labels: {instance: a, backend: nvidia, severity: critical}
            exp_annotations: {summary: The nvidia driver on a does not work}
      - eval_time: 10m
        alertname: AcceleratorSick
        exp_alerts:
          - exp_labels: {instance: a, device: "intel:1", severity: critical}
            exp_annotations: {summary: "intel:1 on a does not answer"}
      - {eval_time: 40m, alertname: AcceleratorMissing, exp_alerts: []}
      - eval_time: 75m
        alertname: AcceleratorMissing
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: a has lost a device in the last hour}
  - interval: 1m
    input_series:
      - {series: 'accelscope_device_health{instance="a",device="gpu0"}', values: 0x40}
      - {series: 'accelscope_device_health{instance="a",device="gpu1"}', values: 1x40}
      - {series: 'accelscope_device_health{instance="a",device="gpu2"}', values: 2x40}
      - {series: 'accelscope_device_info{instance="a",device="gpu0",uuid="GPU-0",pci="p0"}', values: 1x40}
      - {series: 'accelscope_device_info{instance="a",device="gpu2",uuid="GPU-2",pci="p2"}', values: 1x40}
      - {series: 'accelscope_device_ecc_uncorrected_total{instance="a",device="gpu0"}', values: 4x40}
      - {series: 'accelscope_device_ecc_uncorrected_total{instance="a",device="gpu2"}', values: 0x30 1x10}
      - {series: 'accelscope_device_memory_repair_pending{instance="a",device="gpu0"}', values: 0x40}
      - {series: 'accelscope_device_needs_recovery{instance="a",device="gpu2"}', values: 1x40}
      - {series: 'accelscope_device_event_timestamp_seconds{instance="a",device="gpu0",kind="xid",code="13"}', values: 60x40}
      - {series: 'accelscope_device_event_timestamp_seconds{instance="a",device="gpu2",kind="xid",code="48"}', values: 1800x40}
      - {series: 'accelscope_device_throttle_reason{instance="a",device="gpu0",reason="power cap"}', values: 1x40}
      - {series: 'accelscope_device_throttle_reason{instance="a",device="gpu1",reason="thermal"}', values: 1x40}
      - {series: 'accelscope_device_pcie_replays_total{instance="a",device="gpu0"}', values: 0+1x40}
      - {series: 'accelscope_device_fabric_errors_total{instance="a",device="gpu1"}', values: 0+600x40}
      - {series: 'accelscope_device_held_idle{instance="a",device="gpu0"}', values: 1x40}
      - {series: 'accelscope_device_held_idle{instance="a",device="gpu1"}', values: 1x40}
      - {series: 'accelscope_device_held_idle{instance="a",device="gpu2"}', values: 1x20 0 1x20}
      - {series: 'accelscope_owner_processes{instance="a",device="gpu0",user="u1",slurm_job="7"}', values: 1x40}
      - {series: 'accelscope_owner_processes{instance="a",device="gpu0",user="u2",pod="p",namespace="n"}', values: 1x40}
      - {series: 'accelscope_owner_processes{instance="a",device="gpu2",user="u3"}', values: 1x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: AcceleratorFailing
        exp_alerts:
          - exp_labels: {instance: a, device: gpu2, uuid: GPU-2, pci: p2, severity: critical}
            exp_annotations: {summary: "gpu2 on a is failing: GPU-2 at p2"}
      - eval_time: 35m
        alertname: AcceleratorWarning
        exp_alerts:
          - exp_labels: {instance: a, device: gpu1, severity: warning}
            exp_annotations: {summary: "gpu1 on a has a warning; run accelscope health there"}
      - eval_time: 35m
        alertname: AcceleratorUncorrectedErrors
        exp_alerts:
          - exp_labels: {instance: a, device: gpu2, severity: critical}
            exp_annotations: {summary: "gpu2 on a has new uncorrected ECC errors"}
      - eval_time: 35m
        alertname: AcceleratorNeedsReset
        exp_alerts:
          - exp_labels: {instance: a, device: gpu2, severity: warning}
            exp_annotations: {summary: "gpu2 on a needs a reset"}
      - eval_time: 35m
        alertname: AcceleratorEvent
        exp_alerts:
          - exp_labels: {instance: a, device: gpu2, kind: xid, code: "48", severity: info}
            exp_annotations: {summary: "gpu2 on a logged xid 48"}
      - eval_time: 35m
        alertname: AcceleratorThrottled
        exp_alerts:
          - exp_labels: {instance: a, device: gpu1, reason: thermal, severity: warning}
            exp_annotations: {summary: "gpu1 on a is throttled: thermal"}
      - eval_time: 35m
        alertname: AcceleratorLinkErrors
        exp_alerts:
          - exp_labels: {instance: a, device: gpu1, severity: warning}
            exp_annotations: {summary: "gpu1 on a has errors on its links"}
      - eval_time: 35m
        alertname: AcceleratorHeldIdle
        exp_alerts:
          - exp_labels: {instance: a, device: gpu0, user: u1, slurm_job: "7", severity: info}
            exp_annotations: {summary: "gpu0 on a is held but idle, by u1, in job 7"}
          - exp_labels: {instance: a, device: gpu0, user: u2, pod: p, namespace: "n", severity: info}
            exp_annotations: {summary: "gpu0 on a is held but idle, by u2, in pod n/p"}
          - exp_labels: {instance: a, device: gpu1, severity: info}
            exp_annotations: {summary: "gpu1 on a is held but idle"}
