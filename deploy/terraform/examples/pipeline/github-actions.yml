# Builds the image, applies the module and registers the Chat app, with no service account key.
# Copy it to .github/workflows/ in your copy of chat-bridge. README.md in this folder has the set-up.
name: Deploy chat-bridge

on:
  push:
    branches: [main]

concurrency: deploy-chat-bridge # one apply at a time

permissions:
  contents: read
  id-token: write # for Workload Identity Federation

env:
  PROJECT: ${{ vars.PROJECT }}
  REGION: ${{ vars.REGION }}
  IMAGE: ${{ vars.REGION }}-docker.pkg.dev/${{ vars.PROJECT }}/images/chat-bridge:${{ github.sha }}

jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: google-github-actions/auth@v3
        with:
          project_id: ${{ vars.PROJECT }}
          workload_identity_provider: ${{ vars.IDENTITY_PROVIDER }}
          service_account: deployer@${{ vars.PROJECT }}.iam.gserviceaccount.com
      - uses: google-github-actions/setup-gcloud@v3
      - uses: hashicorp/setup-terraform@v3

      - name: Build the image
        run: |
          gcloud auth configure-docker "$REGION-docker.pkg.dev" --quiet
          docker build --file deploy/Dockerfile --tag "$IMAGE" .
          docker push "$IMAGE"

      - name: Apply the module
        working-directory: deploy/terraform/examples/pipeline
        env:
          TF_VAR_project_id: ${{ env.PROJECT }}
          TF_VAR_region: ${{ env.REGION }}
          TF_VAR_image: ${{ env.IMAGE }}
          TF_VAR_database_password: ${{ secrets.DATABASE_PASSWORD }}
        run: |
          terraform init -input=false -backend-config="bucket=$PROJECT-terraform"
          terraform apply -input=false -auto-approve

      - name: Register the Chat app
        run: |
          pipx install .
          chat-bridge register cloud-run --project "$PROJECT" --yes
