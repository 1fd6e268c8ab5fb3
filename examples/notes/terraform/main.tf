# The notes app and its job, with the registry, vault, storage account and database that they use.
terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "~> 4.74" }
  }
}

provider "azurerm" {
  features {}
}

variable "image" {
  description = "The image in the registry, such as notes:1. Leave it out until you have pushed one."
  default     = ""
}

variable "database_password" {
  sensitive = true
}

data "azurerm_client_config" "current" {}

resource "azurerm_resource_group" "notes" {
  name     = "notes-terraform"
  location = "West Europe"
}

locals {
  name     = "notes${substr(sha1(azurerm_resource_group.notes.id), 0, 12)}"
  group    = azurerm_resource_group.notes.name
  location = azurerm_resource_group.notes.location
  identity = azurerm_user_assigned_identity.notes.id
  image    = "${azurerm_container_registry.notes.login_server}/${var.image}"
  secrets  = { database-password = var.database_password, greeting = "Hello from the vault" }
  variables = {
    AZURE_CLIENT_ID = azurerm_user_assigned_identity.notes.client_id
    VAULT_URL       = azurerm_key_vault.notes.vault_uri
    BLOB_URL        = azurerm_storage_account.notes.primary_blob_endpoint
    PGHOST          = azurerm_postgresql_flexible_server.notes.fqdn
    PGDATABASE      = azurerm_postgresql_flexible_server_database.notes.name
    PGUSER          = "notes"
  }
}

resource "azurerm_user_assigned_identity" "notes" {
  name                = "notes"
  resource_group_name = local.group
  location            = local.location
}

resource "azurerm_role_assignment" "notes" {
  for_each             = toset(["AcrPull", "Key Vault Secrets User", "Storage Blob Data Contributor"])
  scope                = azurerm_resource_group.notes.id
  role_definition_name = each.key
  principal_id         = azurerm_user_assigned_identity.notes.principal_id
}

resource "azurerm_container_registry" "notes" {
  name                = local.name
  resource_group_name = local.group
  location            = local.location
  sku                 = "Basic"
}

resource "azurerm_key_vault" "notes" {
  name                       = local.name
  resource_group_name        = local.group
  location                   = local.location
  tenant_id                  = data.azurerm_client_config.current.tenant_id
  sku_name                   = "standard"
  rbac_authorization_enabled = true
}

resource "azurerm_role_assignment" "terraform" {
  scope                = azurerm_key_vault.notes.id
  role_definition_name = "Key Vault Secrets Officer"
  principal_id         = data.azurerm_client_config.current.object_id
}

resource "azurerm_key_vault_secret" "notes" {
  for_each     = toset(["database-password", "greeting"])
  key_vault_id = azurerm_key_vault.notes.id
  name         = each.key
  value        = local.secrets[each.key]
  depends_on   = [azurerm_role_assignment.terraform]
}

resource "azurerm_storage_account" "notes" {
  name                     = local.name
  resource_group_name      = local.group
  location                 = local.location
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

resource "azurerm_storage_container" "notes" {
  name               = "notes"
  storage_account_id = azurerm_storage_account.notes.id
}

resource "azurerm_postgresql_flexible_server" "notes" {
  name                   = local.name
  resource_group_name    = local.group
  location               = local.location
  version                = "16"
  sku_name               = "B_Standard_B1ms"
  zone                   = "1"
  administrator_login    = "notes"
  administrator_password = var.database_password
}

resource "azurerm_postgresql_flexible_server_database" "notes" {
  name      = "notes"
  server_id = azurerm_postgresql_flexible_server.notes.id
}

resource "azurerm_postgresql_flexible_server_firewall_rule" "azure" {
  name             = "azure"
  server_id        = azurerm_postgresql_flexible_server.notes.id
  start_ip_address = "0.0.0.0"
  end_ip_address   = "0.0.0.0"
}

resource "azurerm_container_app_environment" "notes" {
  name                = "notes-terraform"
  resource_group_name = local.group
  location            = local.location
}

resource "azurerm_container_app" "notes" {
  count                        = var.image == "" ? 0 : 1
  name                         = "notes"
  resource_group_name          = local.group
  container_app_environment_id = azurerm_container_app_environment.notes.id
  revision_mode                = "Single"
  depends_on                   = [azurerm_role_assignment.notes, azurerm_storage_container.notes]

  identity {
    type         = "UserAssigned"
    identity_ids = [local.identity]
  }

  registry {
    server   = azurerm_container_registry.notes.login_server
    identity = local.identity
  }

  secret {
    name                = "greeting"
    key_vault_secret_id = azurerm_key_vault_secret.notes["greeting"].versionless_id
    identity            = local.identity
  }

  ingress {
    external_enabled = true
    target_port      = 8080
    traffic_weight {
      latest_revision = true
      percentage      = 100
    }
  }

  template {
    container {
      name   = "notes"
      image  = local.image
      cpu    = 0.25
      memory = "0.5Gi"

      env {
        name        = "GREETING"
        secret_name = "greeting"
      }

      dynamic "env" {
        for_each = local.variables
        content {
          name  = env.key
          value = env.value
        }
      }
    }
  }
}

resource "azurerm_container_app_job" "report" {
  count                        = var.image == "" ? 0 : 1
  name                         = "report"
  resource_group_name          = local.group
  location                     = local.location
  container_app_environment_id = azurerm_container_app_environment.notes.id
  replica_timeout_in_seconds   = 60
  depends_on                   = [azurerm_container_app.notes]

  schedule_trigger_config {
    cron_expression = "* * * * *"
  }

  identity {
    type         = "UserAssigned"
    identity_ids = [local.identity]
  }

  registry {
    server   = azurerm_container_registry.notes.login_server
    identity = local.identity
  }

  template {
    container {
      name    = "notes"
      image   = local.image
      command = ["node", "app.mjs", "report"]
      cpu     = 0.25
      memory  = "0.5Gi"

      dynamic "env" {
        for_each = local.variables
        content {
          name  = env.key
          value = env.value
        }
      }
    }
  }
}

output "registry" {
  value = azurerm_container_registry.notes.login_server
}
