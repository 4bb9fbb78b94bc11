# For `promtool test rules`.
rule_files:
  - alerts.yml

tests:
  - name: faults, by how grave they are
    interval: 1m
    input_series:
      - series: gpmtop_device_fault{instance="a", gpu="0", fault="lost"}
        values: 0 1x10
      - series: gpmtop_device_fault{instance="a", gpu="1", fault="pcie-width"}
        values: 1x11
      - series: gpmtop_device_fault{instance="a", gpu="2", fault="slowdown"}
        values: 0 1 1 0x8
      - series: gpmtop_device_fault{instance="a", gpu="3", fault="ecc"}
        values: 0x11
    alert_rule_test:
      - { eval_time: 1m, alertname: GpuFault, exp_alerts: [] }
      - eval_time: 6m
        alertname: GpuFault
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, gpu: 0, fault: lost }
            exp_annotations:
              summary: 'GPU 0 of a has the fault lost'
      - eval_time: 6m
        alertname: GpuDegraded
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, gpu: 1, fault: pcie-width }
            exp_annotations:
              summary: 'GPU 1 of a has the fault pcie-width'

  - name: the first of an Xid, even if the driver then hangs
    interval: 1m
    input_series:
      - series: gpmtop_xid_last_timestamp_seconds{instance="a", gpu="0", xid="119", device_fault="true", meaning="m", remedy="r"}
        values: _ _ 110 stale
      - series: gpmtop_xid_last_timestamp_seconds{instance="a", gpu="1", xid="13", device_fault="false", meaning="m", remedy="r"}
        values: _ _ 110x30
    alert_rule_test:
      - { eval_time: 1m, alertname: GpuXid, exp_alerts: [] }
      - eval_time: 10m
        alertname: GpuXid
        exp_alerts:
          - exp_labels:
              {
                severity: critical,
                instance: a,
                gpu: 0,
                xid: 119,
                device_fault: true,
                meaning: m,
                remedy: r,
              }
            exp_annotations:
              summary: 'Xid 119 on GPU 0 of a: m'
              description: 'What to do: r'
          - exp_labels:
              {
                severity: info,
                instance: a,
                gpu: 1,
                xid: 13,
                device_fault: false,
                meaning: m,
                remedy: r,
              }
            exp_annotations:
              summary: 'Xid 13 on GPU 1 of a: m'
              description: 'What to do: r'
      - { eval_time: 18m, alertname: GpuXid, exp_alerts: [] }

  - name: a hung driver and a dead exporter, but no short pause
    interval: 1m
    input_series:
      - series: gpmtop_driver_up{instance="a"}
        values: 1 0x10
      - series: gpmtop_driver_up{instance="b"}
        values: 1x5 0 1
      - series: up{instance="c", job="gpmtop"}
        values: 0x10
      - series: up{instance="d", job="other"}
        values: 0x10
    alert_rule_test:
      - eval_time: 6m
        alertname: GpuDriverHung
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: 'The GPU driver of a gives no readings; /healthz says why'
      - eval_time: 6m
        alertname: GpuExporterDown
        exp_alerts:
          - exp_labels: { severity: warning, instance: c, job: gpmtop }
            exp_annotations:
              summary: 'gpmtop on c cannot be scraped'

  - name: held but idle, and not one that is starved, or was just taken
    interval: 1m
    input_series:
      - series: gpmtop_verdict{instance="a", gpu="0", kind="holding"}
        values: 1x40
      - series: gpmtop_verdict{instance="a", gpu="1", kind="holding"}
        values: 0x40
      - series: gpmtop_verdict{instance="a", gpu="1", kind="starved"}
        values: 1x40
      - series: gpmtop_verdict{instance="a", gpu="3", kind="holding"}
        values: 0x20 1x20
      - series: gpmtop_verdict{instance="a", gpu="4", gpu_instance="2", kind="holding"}
        values: 1x40
    alert_rule_test:
      - { eval_time: 25m, alertname: GpuHeldButIdle, exp_alerts: [] }
      - eval_time: 35m
        alertname: GpuHeldButIdle
        exp_alerts:
          - exp_labels: { severity: info, instance: a, gpu: 0 }
            exp_annotations:
              summary: 'A job holds GPU 0 of a, and does nothing with it'
          - exp_labels: { severity: info, instance: a, gpu: 4, gpu_instance: 2 }
            exp_annotations:
              summary: 'A job holds GPU 4:2 of a, and does nothing with it'

  - name: throttling that lasts, costs speed, and is no setting
    interval: 1m
    input_series:
      - series: gpmtop_verdict{instance="a", gpu="0", kind="throttled"}
        values: 1x30
      - series: gpmtop_verdict{instance="a", gpu="1", kind="throttled"}
        values: 1x30
      - series: gpmtop_verdict{instance="a", gpu="2", kind="throttled"}
        values: 0x30
      - series: gpmtop_verdict{instance="a", gpu="3", kind="throttled"}
        values: 1x30
      - series: gpmtop_throttled_seconds_total{instance="a", gpu="0", reason="thermal"}
        values: 0+45x30
      - series: gpmtop_throttled_seconds_total{instance="a", gpu="1", reason="power-cap"}
        values: 0+60x30
      - series: gpmtop_throttled_seconds_total{instance="a", gpu="2", reason="thermal"}
        values: 0+20x30
      - series: gpmtop_throttled_seconds_total{instance="a", gpu="3", reason="clock-setting"}
        values: 0+60x30
    alert_rule_test:
      - { eval_time: 10m, alertname: GpuThrottled, exp_alerts: [] }
      - eval_time: 25m
        alertname: GpuThrottled
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, gpu: 0, reason: thermal }
            exp_annotations:
              summary: 'GPU 0 of a is held back by thermal for 75% of the time'
          - exp_labels: { severity: info, instance: a, gpu: 1, reason: power-cap }
            exp_annotations:
              summary: 'GPU 1 of a is held back by power-cap for 100% of the time'

  - name: a straggler that stays one
    interval: 1m
    input_series:
      - series: gpmtop_verdict{instance="a", gpu="0", kind="straggler"}
        values: 0x10 1 0x10
      - series: gpmtop_verdict{instance="a", gpu="2", kind="straggler"}
        values: 1x20
    alert_rule_test:
      - { eval_time: 5m, alertname: GpuStraggler, exp_alerts: [] }
      - eval_time: 15m
        alertname: GpuStraggler
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, gpu: 2 }
            exp_annotations:
              summary: 'GPU 2 of a is 10% or more slower than the other GPUs of its job'

  - name: jobs that hang, wait or leak
    interval: 1m
    input_series:
      - series: gpmtop_verdict{instance="a", gpu="0", kind="hung"}
        values: 1x20
      - series: gpmtop_verdict{instance="a", gpu="1", kind="hung"}
        values: 1x20
      - series: gpmtop_verdict{instance="a", gpu="1", kind="holding"}
        values: 1x20
      - series: gpmtop_verdict{instance="a", gpu="2", kind="waiting"}
        values: 1x20
      - series: gpmtop_verdict{instance="a", gpu="3", kind="leaking"}
        values: 1x20
      - series: gpmtop_verdict{instance="a", gpu="4", kind="leaking"}
        values: 0x17 1 0 0
    alert_rule_test:
      - eval_time: 20m
        alertname: GpuJobHung
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, gpu: 0 }
            exp_annotations:
              summary: 'The job on GPU 0 of a seems hung: the GPU only spins'
      - eval_time: 20m
        alertname: GpuWaitingForPeer
        exp_alerts:
          - exp_labels: { severity: info, instance: a, gpu: 2 }
            exp_annotations:
              summary: 'GPU 2 of a keeps waiting for another rank; `gpmtop jobs` says which'
      - eval_time: 20m
        alertname: GpuJobLeaking
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, gpu: 3 }
            exp_annotations:
              summary: 'The memory of the job on GPU 3 of a keeps growing'
