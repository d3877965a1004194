# Resumes what nightly-suspend suspended, and nothing else.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: morning-resume
  namespace: kubectl-ray
spec:
  schedule: 0 7 * * 1-5
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  # A missed run is worth making up for until the afternoon.
  startingDeadlineSeconds: 28800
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
                - resume
                - --all-namespaces
                - --selector=kubectl-ray/schedule=nightly
                - --only-reason=nightly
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
