# Settings for a deploy to Cloud Run by hand: gcloud run deploy --env-vars-file=deploy/settings.yaml
# Replace the words in capitals. deploy/README.md has the steps. No secret belongs in this file.
BRIDGE_APP: "projects/PROJECT/locations/us/apps/APP"
BRIDGE_PROJECT_NUMBER: "PROJECT_NUMBER"
BRIDGE_URL: "https://chat-bridge-PROJECT_NUMBER.REGION.run.app/"
BRIDGE_ALLOW: "YOUR_EMAIL"
BRIDGE_DATABASE_URL: "projects/PROJECT/secrets/chat-bridge-database/versions/1"
BRIDGE_TASKS_QUEUE: "projects/PROJECT/locations/REGION/queues/chat-bridge"
BRIDGE_TASKS_ACCOUNT: "chat-bridge@PROJECT.iam.gserviceaccount.com"
