# Suspends the labelled RayClusters that have been idle for half an hour.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-suspend
  namespace: kubectl-ray
spec:
  schedule: 0 20 * * *
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  # A missed run must not be made up for in the morning.
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      # Running the command again finishes what an earlier run began.
      backoffLimit: 2
      activeDeadlineSeconds: 3600
      template:
        spec:
          serviceAccountName: nightly
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: kubectl-ray
              image: kubectl-ray
              args:
                - suspend
                - --all-namespaces
                - --selector=kubectl-ray/schedule=nightly
                - --idle-for=30m
                - --reason=nightly
                - --timeout=15m
                - --yes
              resources:
                requests:
                  cpu: 100m
                  memory: 128Mi
                limits:
                  memory: 512Mi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
