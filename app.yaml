# For a deploy to App Engine by hand: replace the words in capitals, then run `gcloud app deploy`.
# deploy/README.md has the steps. `chat-bridge deploy app-engine` writes its own file instead.
runtime: python313
entrypoint: gunicorn app:app

# In a project with no App Engine service yet, change this to default: the first must have that name.
service: chat-bridge
service_account: chat-bridge@PROJECT.iam.gserviceaccount.com

instance_class: F1
automatic_scaling:
  max_concurrent_requests: 80  # 60 tasks, and room for webhooks
  max_instances: 3  # twice this many, during a deploy, still fit Cloud SQL's smallest tier

handlers:
  - url: /.*
    script: auto
    secure: always

# No secret belongs here. The bridge fetches the database's URL from Secret Manager as it starts.
env_variables:
  PYTHONUNBUFFERED: "1"
  BRIDGE_APP: "projects/PROJECT/locations/us/apps/APP"
  BRIDGE_PROJECT_NUMBER: "PROJECT_NUMBER"
  BRIDGE_URL: "https://SERVICE_HOST/"
  BRIDGE_ALLOW: "YOUR_EMAIL"
  BRIDGE_DATABASE_URL: "projects/PROJECT/secrets/chat-bridge-database/versions/1"
  BRIDGE_TASKS_QUEUE: "projects/PROJECT/locations/REGION/queues/chat-bridge"
  BRIDGE_TASKS_ACCOUNT: "chat-bridge@PROJECT.iam.gserviceaccount.com"
