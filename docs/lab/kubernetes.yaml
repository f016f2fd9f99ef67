# The nightly t27 run as an Indexed Job, for Kubernetes 1.33 or later. See docs/t27-lab.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: t27-lab
spec:
  # Every pod of a run writes to it.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: t27-lab
spec:
  schedule: "23 2 * * *"
  timeZone: Etc/UTC
  # Two runs at once could both find that an issue is missing, and both open it.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      # Both are SHARDS + 1: the last index waits for the shards, and merges them.
      completions: 5
      parallelism: 5
      # A shard that fails stops neither the others nor the merge.
      backoffLimitPerIndex: 1
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions:
              - { type: DisruptionTarget, status: "True" }
          # These are verdicts, and a second try would only repeat them.
          - action: FailIndex
            onExitCodes: { containerName: lab, operator: In, values: [1, 2] }
      # Past WAIT_SECONDS, so that the merge publishes what there is first.
      activeDeadlineSeconds: 10800
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: lab
              # Name yours by digest: a merge refuses shards whose tools differ.
              image: t27-lab
              args: ["--reduce-seconds", "1200", "--jobs", "2"]
              env:
                - { name: CASES, value: "100000" }
                - { name: SHARDS, value: "4" }
                - { name: SHARD_SECONDS, value: "8100" }
                - { name: WAIT_SECONDS, value: "9000" }
                # The same in all pods of a Job, and new for each Job. It gives the seed.
                - name: RUN_ID
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
                # Without this secret, no issue is opened.
                - name: ISSUES_REPO
                  valueFrom:
                    secretKeyRef: { name: t27-lab, key: repo, optional: true }
                - name: GH_TOKEN
                  valueFrom:
                    secretKeyRef: { name: t27-lab, key: token, optional: true }
              resources:
                requests: { cpu: "2", memory: 2Gi }
                limits: { memory: 6Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: results, mountPath: /lab }
                - { name: scratch, mountPath: /tmp }
          volumes:
            - name: results
              persistentVolumeClaim: { claimName: t27-lab }
            - name: scratch
              emptyDir: {}
