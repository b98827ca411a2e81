"""What walls and dead ends say, in lower case and with straight apostrophes."""

from previewbot.extract.lazy import regex

# A whole title or heading.
CHALLENGE_TITLE = regex(
    r"just a moment|one moment,? please|one more step|attention required|pardon our interruption|client challenge"
    r"|(?:making sure|verify(?:ing)?|confirm|prove)(?: that)? you(?:'re| are) (?:not a (?:ro)?bot|(?:a )?human)"
    r"|are you (?:a )?(?:robot|human|bot)|robot or human|(?:ro)?bot (?:check|verification|challenge screen)"
    r"|human verification|checking your browser.{0,80}|(?:vercel )?security check(?:point)?|verification required"
    r"|access denied|access to this page has been denied|(?:sorry, )?you have been blocked|request rejected"
    r"|ddos-guard|(?:radware )?(?:bot manager )?captcha(?: page)?|please wait while we verify.{0,40}"
    r"|einen moment(?: bitte)?|nur einen moment|zugriff verweigert|sicherheitsüberprüfung|sind sie ein (?:mensch|roboter)"
    r"|un instant|accès refusé|êtes-vous un (?:robot|humain)|un momento|acceso denegado|um momento|acesso negado"
    r"|ci siamo quasi|accesso negato|even geduld|toegang geweigerd|cierpliwości|один момент|доступ (?:запрещ[её]н|ограничен)"
    r"|вы не робот|проверка браузера|しばらくお待ちください|アクセスが拒否されました|请稍候|請稍候|安全验证|人机验证|访问验证|잠시만 기다리십시오"
)
# Anywhere in the text of a page that has next to none.
CHALLENGE_TEXT = regex(
    r"you(?:'re| are) (?:not a (?:ro)?bot|(?:a )?human)|checking (?:your browser|if the site connection is secure)"
    r"|unusual traffic from your|(?:type|enter) the characters you see|enable javascript and cookies to continue"
    r"|complete the (?:security check|captcha)|press (?:&|and) hold|incapsula incident id|the requested url was rejected"
    r"|kein (?:roboter|bot) (?:sind|bist)|ein mensch (?:sind|bist)|n'êtes pas un robot|vous êtes (?:un )?humain"
    r"|no (?:eres|es) un robot|(?:eres|es) (?:un )?(?:ser )?humano|non sei un robot|essere (?:un essere )?umano"
    r"|não é um robô|geen robot bent|een mens bent|nie jesteś robotem|jesteś człowiekiem|inte är en robot|вы не робот"
    r"|вы человек|ロボットではない|人間であることを確認|不是机器人|不是機器人|您是真人|请完成.{0,6}验证|로봇이 아"
)

_PAGE = r"(?:page|file|article|post|product|content|document|video|item|resource|url)"
# A whole title or heading, once its apology and its status code are taken off.
NOT_FOUND_TITLE = regex(
    rf"(?:(?:the|this|that) )?(?:requested )?{_PAGE}(?: (?:that )?you(?:'re| are| were)? (?:looking for|requested))? "
    r"(?:(?:was |is )?not found|(?:can't|cannot|can not|could not|couldn't) be found|(?:does not|doesn't) exist"
    r"|no longer exists|(?:is not|isn't|is no longer|not) available)"
    rf"|we (?:can't|cannot|couldn't|could not) find (?:the|this|that) {_PAGE}.{{0,30}}|not found|nothing found|no such page"
    r"|(?:die |diese )?(?:angeforderte |gesuchte |gewünschte )?(?:seite|artikel|datei) "
    r"(?:(?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?|existiert (?:leider )?nicht(?: mehr)?)|nichts? gefunden"
    r"|(?:la |cette )?page (?:demandée )?(?:(?:est )?introuvable|non trouvée|n'existe (?:pas|plus)|inexistante)"
    r"|(?:la |esta |essa )?p[áa]gina (?:no encontrada|n(?:o|ão) existe|não (?:foi )?encontrada|non trovata|niet gevonden)"
    r"|no se (?:ha encontrado|encontró|encuentra) la página|(?:la |questa )?pagina non esiste|pagina nu a fost găsită"
    r"|nie znaleziono strony|strona nie (?:została znaleziona|istnieje|znaleziona)|stránka (?:nebyla )?(?:ne)?nalezena"
    r"|sidan (?:hittades inte|kunde inte hittas|finns inte)|siden (?:blev |ble )?ikke (?:fundet|funnet)|fant ikke siden"
    r"|sivua ei löy(?:dy|tynyt)|az oldal nem található|sayfa bulunamadı|η σελίδα δεν βρέθηκε|страница не найдена"
    r"|сторінк[ау] не знайден[ао]|(?:お探しの|指定された)?ページ[がは]見つかりません(?:でした)?|ページが存在しません"
    r"|(?:您访问的)?[页頁]面(?:不存在|未找到|没有找到|找不到了?)|[未]?找不?到(?:该|此)?(?:[页頁]面|网页|網頁)|페이지를 찾을 수 없습니다"
)
APOLOGY = regex(
    r"^(?:(?:o+ps|whoops|ups|hoppla|oups|uh.oh|(?:we're |we are )?sorry|désolé|lo sentimos|entschuldigung|抱歉|很抱歉)\W*)+"
)
STATUS_CODE = regex(
    r"(?:(?:http|error|fehler|erreur|errore|erro|fout|błąd|ошибка) ?)*4(?:04|10)(?: ?(?:error|fehler|エラー|错误))?"
)

_NAME = r"(?:[\w-]{1,63}\.){1,3}[a-z]{2,20}"
# The start of a title, heading or sentence.
PARKED = regex(
    rf"(?:(?:this|the) (?:domain(?: name)?|web ?site|web page)(?: {_NAME})?|{_NAME}) "
    r"(?:(?:is|may be|might be) (?:now |available )?for sale|is (?:currently )?parked|(?:registration )?has expired)"
    r"|(?:buy|purchase|get|make an offer on) this domain|domain(?: name)? (?:is )?for sale\W*$|parked domain\W*$"
    rf"|(?:(?:diese|die) (?:domain|website)(?: {_NAME})?|{_NAME}) (?:steht zum verkauf|ist zu verkaufen|kaufen|wird geparkt"
    r"|kann (?:gekauft|erworben) werden)"
    rf"|(?:[cl]e (?:nom de )?domaine(?: {_NAME})?|{_NAME}) est (?:peut-être )?(?:à vendre|en vente)|acheter ce domaine"
    rf"|(?:(?:este|el) dom[ií]nio(?: {_NAME})?|{_NAME}) (?:está|puede estar|pode estar) (?:en venta|a la venta|à venda)"
    rf"|(?:(?:questo|il) dominio(?: {_NAME})?|{_NAME}) (?:è|potrebbe essere) in vendita|comprar este dom[ií]nio"
    rf"|(?:dit domein|deze domeinnaam|{_NAME}) (?:is|staat) te koop|(?:ta )?domena (?:{_NAME} )?(?:jest )?na sprzedaż"
    rf"|(?:этот )?домен (?:{_NAME} )?(?:прода[её]тся|выставлен на продажу|припаркован)"
    r"|このドメイン(?:は(?:販売中|売り出し中)|を購入)|[该此本]?域名(?:正在|可以?)?(?:出售|转让)|此網域.{0,3}出售"
)

SIGN_IN = regex(
    r"\b(?:(?:log|sign)[ -]?(?:in|on)|anmeld(?:en|ung)|einloggen|connexion|se connecter|connectez-vous|inicia[r]? sesión"
    r"|acced(?:i|er)|entrar|iniciar sessão|inloggen|aanmelden|zaloguj|logowanie|logga in|logg? inn|log ind|kirjaudu"
    r"|přihlášení|вход|войти|авторизация)\b|ログイン|サインイン|登录|登入|登錄|로그인"
)
CONSENT = regex(
    r"cookie|consent|privacy|before you continue|datenschutz|zustimm|einwillig|bevor sie|confidentialité|avant d'accéder"
    r"|avant de continuer|privacidad|antes de (?:ir|continuar)|prima di continuare|toestemming|voordat je|prywatnoś"
    r"|zanim przejdziesz|samtycke|samtykke|согласи|同意|隐私|プライバシー|クッキー"
)
ACCEPT = regex(
    r"accept|agree|allow|reject|akzeptier|zustimm|einverstanden|ablehn|refuser|acept|rechaz|accett|aceit|akkoord|akcept"
    r"|zgadzam|godkänn|godta|hyväksy|souhlas|принять|соглас|同意|接受|承諾|동의"
)

# What a shell shows, or calls itself, until its script has run.
WAITING = regex(
    r"javascript|loading|please wait|redirecting|wird geladen|lädt|laden|chargement|cargando|carregando|caricamento"
    r"|ładowanie|загрузка|読み込み中|加载中|載入中|로딩"
)
SCAFFOLD = regex(
    r"(?:react|vue|vite|angular|svelte|next|nuxt|ionic|expo|my|web) ?app|vite \+ .*|create next app|app|index|document"
    r"|untitled|home|loading\W*|web site created using create-react-app|generated by create next app"
    r"|a new flutter project\W*"
)
