-- Posting a hook needs the rule @hook, which the API tokens that exist get so that no pipeline stops.
-- Their grants are {"rules":[…]}, and are edited as text: jsonb would reorder keys and respell numbers.
UPDATE tokens
SET grants = left(grants, -2) || CASE WHEN grants = '{"rules":[]}' THEN '' ELSE ',' END || '"@hook"]}'
WHERE eauth = 'token';
