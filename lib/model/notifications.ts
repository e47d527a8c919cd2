export {
  type Loudness,
  NOTIFICATION_KINDS as NOTIFICATION_EVENTS,
  type NotificationKind as NotificationEvent,
} from "./notification.ts";
