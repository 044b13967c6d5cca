/** The form for the webhook that alerts are posted to. */
import { type AlertSettings, api, queryClient, refetch, useAction, useDraft } from "#core";
import { Button, Callout, Form, Problem, TextField } from "#core/ui";

const LOOPBACK = /^http:\/\/(127\.|localhost\b|\[::1\])/;

export const refreshAlerts = () => refetch("alerts");
/** For an action that has waited for another, which may have changed them. */
export const latestSettings = () => queryClient.getQueryData<AlertSettings>(["alerts"]);

export function WebhookForm({ settings }: { settings: AlertSettings }) {
  const { webhook, link_url, undelivered } = settings;
  // An ntfy topic's URL is as secret as its token.
  const [{ url, token }, edit, discard] = useDraft(
    "webhook",
    { url: webhook?.url ?? "", token: "" },
    { isSecret: true },
  );
  const { run, isPending, problem } = useAction();
  const isEdited = url.trim() !== (webhook?.url ?? "") || token !== "";

  async function save() {
    await api.PUT("/api/alerts/webhook", { body: { url: url.trim(), token: token.trim() || null } });
    await refreshAlerts();
    discard();
  }

  function includeText(include_text: boolean) {
    const url = latestSettings()?.webhook?.url ?? "";
    return api.PUT("/api/alerts/webhook", { body: { url, include_text } }).then(refreshAlerts);
  }

  const remove = () => api.DELETE("/api/alerts/webhook").then(refreshAlerts);

  return (
    <section aria-busy={isPending}>
      <h3>Webhook</h3>
      <p className="hint">Posts the project, the session and the kind of request, in ntfy’s format.</p>
      <Form onSubmit={() => run(save)} data-edited={isEdited}>
        <div className="alert-webhook field-row">
          <TextField
            label="URL"
            inputMode="url"
            placeholder="https://ntfy.example.com/TOPIC"
            value={url}
            onChange={(url) => edit({ url })}
          />
          <TextField
            label="Token"
            type="password"
            autoComplete="new-password"
            placeholder={webhook?.has_token ? "Saved" : "Optional"}
            value={token}
            onChange={(token) => edit({ token })}
          />
          <Button type="submit" disabled={!isEdited || !url.trim()}>
            Save
          </Button>
          {webhook && <Button onClick={() => run(remove, "remove")}>Remove</Button>}
        </div>
      </Form>
      {webhook && (
        <div className="alert-kinds">
          <label className="line">
            <input
              type="checkbox"
              checked={webhook.include_text}
              onChange={() => run(() => includeText(!webhook.include_text), "text")}
            />
            Include the agent’s commands and words
          </label>
        </div>
      )}
      {webhook?.include_text && (
        <p className="hint">
          They can hold passwords and keys, and anyone who runs or knows that address can read them.
        </p>
      )}
      <Problem text={problem} />
      {webhook?.problem && !undelivered.some(({ problem }) => problem === webhook.problem) && (
        <Callout text={`The last post failed. ${webhook.problem}`} />
      )}
      {webhook && LOOPBACK.test(link_url) && (
        <p className="hint">
          Links lead to {link_url}. For a phone, start the server with <code>--public-url</code>.
        </p>
      )}
    </section>
  );
}
