import type { ModelChoice } from "../api/types";

const USUAL_ADDRESS = "https://api.openai.com/v1";

export function ServiceFields({ earlier }: { earlier: ModelChoice | null }) {
  const service = earlier?.kind === "endpoint" ? earlier : null;
  return (
    <>
      <label>
        Address
        <input
          name="address"
          type="url"
          required
          defaultValue={service?.address ?? USUAL_ADDRESS}
        />
      </label>
      <div class="form-row">
        <label>
          Model
          <input
            name="name"
            defaultValue={service?.name}
            placeholder="The usual one"
            spellcheck={false}
          />
        </label>
        <label>
          Key
          <input name="key" type="password" autocomplete="off" placeholder="If it needs one" />
        </label>
      </div>
      <p class="aside">The key goes to this address alone, and is forgotten when codeact stops.</p>
    </>
  );
}
