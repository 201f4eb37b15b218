variable "zone" {
  type = string
}

provider "aws" {
  region = "us-east-1"
}

resource "aws_ebs_volume" "data" {
  availability_zone = var.zone
  size              = 10
}
