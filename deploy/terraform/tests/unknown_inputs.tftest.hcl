mock_provider "google" {
  mock_data "google_project" {
    defaults = { number = "123456789012" }
  }

  mock_resource "google_service_account" {
    defaults = {
      email = "chat-bridge@sandbox-project.iam.gserviceaccount.com"
      name  = "projects/sandbox-project/serviceAccounts/chat-bridge@sandbox-project.iam.gserviceaccount.com"
    }
  }
}

run "it_can_be_planned_along_with_what_it_uses" {
  command = plan

  module {
    source = "./tests/unknown_inputs"
  }
}
