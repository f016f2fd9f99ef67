# The nightly coverage run as an Indexed Job, for Kubernetes 1.33 or later. See docs/t27-lab.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: cover-lab
spec:
  # Every pod of a run writes to it.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: cover-lab
spec:
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  # A night that overruns does not get a second one beside it.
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
          initContainers:
            # The corpus grows on the volume, and starts from the inputs that the project holds.
            - name: seed
              # Made by cover.Dockerfile. Name yours by digest, so that all pods run one version.
              image: &image cover-lab
              command: [sh, -c, "mkdir -p /lab/corpus && cp -rn fuzz/corpus/. /lab/corpus"]
              # The root is writable, since cargo builds in the project's folder.
              securityContext: &restricted
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: results, mountPath: /lab }
          containers:
            - name: lab
              image: *image
              args: ["--corpus", "/lab/corpus", "--artifacts", "/lab/artifacts", "--jobs", "2"]
              env:
                - { name: FUZZ_SECONDS, value: "7200" }
                - { name: SHARDS, value: "4" }
                - { name: SHARD_SECONDS, value: "8100" }
                - { name: WAIT_SECONDS, value: "9000" }
                # The same in all pods of a Job, and new for each Job. It gives the seed.
                - name: RUN_ID
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
              resources:
                requests: { cpu: "2", memory: 2Gi }
                limits: { memory: 6Gi }
              securityContext: *restricted
              volumeMounts:
                - { name: results, mountPath: /lab }
                - { name: scratch, mountPath: /tmp }
          volumes:
            - name: results
              persistentVolumeClaim: { claimName: cover-lab }
            - name: scratch
              emptyDir: {}
