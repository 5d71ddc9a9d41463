"""The Telegram bot. Only `client` imports aiogram, and only `bot` imports `client`."""
