# A container app on the local Azure. Nothing here is local but the image: `slipway env` points the provider.
terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "~> 4.74" }
  }
}

provider "azurerm" {
  features {}
}

variable "greeting" {
  default = "Hello from Terraform"
}

resource "azurerm_resource_group" "demo" {
  name     = "terraform-demo"
  location = "West Europe"
}

resource "azurerm_container_app_environment" "demo" {
  name                = "terraform-demo"
  resource_group_name = azurerm_resource_group.demo.name
  location            = azurerm_resource_group.demo.location
}

resource "azurerm_container_app" "greeter" {
  name                         = "greeter"
  resource_group_name          = azurerm_resource_group.demo.name
  container_app_environment_id = azurerm_container_app_environment.demo.id
  revision_mode                = "Single"

  ingress {
    external_enabled           = true
    allow_insecure_connections = true
    target_port                = 80
    traffic_weight {
      latest_revision = true
      percentage      = 100
    }
  }

  template {
    min_replicas = 1
    container {
      name    = "web"
      image   = "slipway.local/busybox"
      cpu     = 0.25
      memory  = "0.5Gi"
      command = ["sh", "-c", "echo \"$GREETING\" > /tmp/index.html && exec httpd -f -h /tmp"]
      env {
        name  = "GREETING"
        value = var.greeting
      }
    }
  }
}
