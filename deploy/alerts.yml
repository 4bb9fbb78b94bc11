# Prometheus rules for `gpmtop serve`. docs/prometheus.md explains each.
groups:
  - name: gpmtop-health
    rules:
      - alert: GpuFault
        expr: gpmtop_device_fault{fault=~"lost|remap-failed|recovery|xid|ecc|ras|nvlink-down"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: 'GPU {{ $labels.gpu }} of {{ $labels.instance }} has the fault {{ $labels.fault }}'

      - alert: GpuDegraded
        expr: gpmtop_device_fault{fault!~"lost|remap-failed|recovery|xid|ecc|ras|nvlink-down"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'GPU {{ $labels.gpu }} of {{ $labels.instance }} has the fault {{ $labels.fault }}'

      # A time, unlike increase(), shows the first of any Xid. The range outlasts a hang that follows.
      - alert: GpuXid
        expr: time() - last_over_time(gpmtop_xid_last_timestamp_seconds[15m]) < 15 * 60
        labels:
          severity: '{{ if eq $labels.device_fault "true" }}critical{{ else }}info{{ end }}'
        annotations:
          summary: 'Xid {{ $labels.xid }} on GPU {{ $labels.gpu }} of {{ $labels.instance }}: {{ $labels.meaning }}'
          description: 'What to do: {{ $labels.remedy }}'

      - alert: GpuDriverHung
        expr: gpmtop_driver_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'The GPU driver of {{ $labels.instance }} gives no readings; /healthz says why'

      - alert: GpuExporterDown
        expr: up{job="gpmtop"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'gpmtop on {{ $labels.instance }} cannot be scraped'

  - name: gpmtop-jobs
    rules:
      # A job that has only gone silent is `holding` too, and has that alert.
      - alert: GpuJobHung
        expr: max without (kind) (gpmtop_verdict{kind="hung"} == 1 unless ignoring (kind) gpmtop_verdict{kind="holding"} == 1)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: 'The job on GPU {{ $labels.gpu }} of {{ $labels.instance }} seems hung: the GPU only spins'

      - alert: GpuJobLeaking
        expr: max without (kind) (avg_over_time(gpmtop_verdict{kind="leaking"}[2m])) > 0.5
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: 'The memory of the job on GPU {{ $labels.gpu }} of {{ $labels.instance }} keeps growing'

  - name: gpmtop-waste
    rules:
      - alert: GpuWaitingForPeer
        expr: max without (kind) (avg_over_time(gpmtop_verdict{kind="waiting"}[5m])) > 0.5
        for: 15m
        labels:
          severity: info
        annotations:
          summary: 'GPU {{ $labels.gpu }} of {{ $labels.instance }} keeps waiting for another rank; `gpmtop jobs` says which'

      - alert: GpuHeldButIdle
        expr: max without (kind) (avg_over_time(gpmtop_verdict{kind="holding"}[5m])) > 0.9
        for: 30m
        labels:
          severity: info
        annotations:
          summary: 'A job holds GPU {{ $labels.gpu }}{{ with $labels.gpu_instance }}:{{ . }}{{ end }} of {{ $labels.instance }}, and does nothing with it'

      # The counter only names the reason. Those left out are settings.
      - alert: GpuThrottled
        expr: |
          rate(gpmtop_throttled_seconds_total{reason!~"clock-setting|display-clock|sync-boost"}[5m]) > 0.1
          and on (instance, gpu) avg_over_time(gpmtop_verdict{kind="throttled"}[5m]) > 0.5
        for: 15m
        labels:
          severity: '{{ if eq $labels.reason "power-cap" }}info{{ else }}warning{{ end }}'
        annotations:
          summary: 'GPU {{ $labels.gpu }} of {{ $labels.instance }} is held back by {{ $labels.reason }} for {{ $value | humanizePercentage }} of the time'

      - alert: GpuStraggler
        expr: max without (kind) (avg_over_time(gpmtop_verdict{kind="straggler"}[5m])) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'GPU {{ $labels.gpu }} of {{ $labels.instance }} is 10% or more slower than the other GPUs of its job'
