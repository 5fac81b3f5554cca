# It needs the image of the Dockerfile beside it, your files, and a secret:
#   kubectl create configmap moonsieve-policies --from-file=policies/
#   kubectl create configmap moonsieve-schemas --from-file=schemas/
#   kubectl create secret generic moonsieve --from-env-file=moonsieve.env
# moonsieve.env sets MOONSIEVE_TOKEN, the providers' keys and, for rollouts, MOONSIEVE_REDIS_URL.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: moonsieve
spec:
  selector:
    matchLabels: { app: moonsieve }
  template:
    metadata:
      labels: { app: moonsieve }
    spec:
      # The pause before stopping, and then the 60 seconds that a run may take.
      terminationGracePeriodSeconds: 75
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: moonsieve
          image: moonsieve:latest
          imagePullPolicy: IfNotPresent
          args:
            - --host=0.0.0.0
            - --workers=1
            - --policies=/etc/moonsieve/policies
            - --schemas=/etc/moonsieve/schemas
            - --events=-
          envFrom:
            - secretRef: { name: moonsieve }
          ports:
            - { name: http, containerPort: 8700 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            initialDelaySeconds: 5
            periodSeconds: 10
            timeoutSeconds: 3
          lifecycle:
            # Traffic goes on arriving until every node has learnt that the pod is leaving.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: policies, mountPath: /etc/moonsieve/policies }
            - { name: schemas, mountPath: /etc/moonsieve/schemas }
            - { name: temporary, mountPath: /tmp }
      volumes:
        - { name: policies, configMap: { name: moonsieve-policies } }
        - { name: schemas, configMap: { name: moonsieve-schemas } }
        - { name: temporary, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: moonsieve
spec:
  selector: { app: moonsieve }
  ports:
    - { name: http, port: 8700, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: moonsieve
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: moonsieve }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
    # Waiting for a model takes memory and no CPU.
    - type: Resource
      resource:
        name: memory
        target: { type: AverageValue, averageValue: 256Mi }
